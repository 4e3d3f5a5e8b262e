"""A figure with a slider: a widget under a kernel, and plain HTML in the book."""

import io
import math
import os
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any
from urllib.parse import quote

import ipywidgets as widgets
import matplotlib.pyplot as plt
from IPython.display import display
from jinja2 import Template
from matplotlib.figure import Figure

from pgcourse.svg import tidy

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

# _static/slider.js enables the controls. Without scripts, the first picture stays.
_HTML = """\
<div class="pg-slider" data-interval="{{ interval }}">
<img alt="{{ alt }}" src="{{ pictures[start] }}">
<div class="pg-controls">
{% if play %}<button type="button" disabled>Play</button>{% endif %}
<label><span>{{ label }}</span>
<input type="range" min="0" max="{{ texts|length - 1 }}" value="{{ start }}" disabled
 autocomplete="off"></label>
<span class="pg-value" aria-hidden="true"
 style="min-width: {{ texts|map('length')|max }}ch">{{ texts[start] }}</span>
</div>
<script type="application/json">
{{ {"pictures": pictures, "texts": texts}|tojson }}
</script>
</div>"""


def slider(
    draw: Callable[[Any], Figure],
    values: Iterable[Any],
    *,
    label: str,
    alt: str,
    start: Any = None,
    format: str | Callable[[Any], str] | None = None,
    play: bool = False,
    interval: int = 150,
) -> None:
    """Display `draw(value)`, a Matplotlib figure, with a slider over `values`.

    `label` names the slider in plain text and `alt` describes the picture. `start` is
    the value shown first. `format`, such as "{:.2f}" or a function, writes a value.
    `play` adds a button that steps through the frames, one every `interval` ms.
    """
    values = list(values)
    if len(values) < 2:
        raise ValueError(f"a slider needs at least two values, got {len(values)}")
    if not (label.strip() and alt.strip()):
        raise ValueError("a slider needs a label and alt text")
    first = 0 if start is None else _position(start, values)
    write = format.format if isinstance(format, str) else format or _plain
    texts = [write(value) for value in values]
    # Draw every frame now: later cells may rebind the names that `draw` reads.
    frames = [_frame(draw, value) for value in values]

    data: dict[str, Any] = {"text/plain": f"<Slider over {label}: {alt}>"}
    if os.environ.get("PGCOURSE_BOOK"):
        data["text/html"] = Template(_HTML, autoescape=True).render(
            pictures=[_data_url(frame) for frame in frames],
            texts=texts,
            start=first,
            label=label,
            alt=alt,
            play=play,
            interval=interval,
        )
    else:
        box = _widget(frames, texts, first, label, interval if play else None)
        data[WIDGET_VIEW] = box._repr_mimebundle_()[WIDGET_VIEW]
        data["image/svg+xml"] = frames[first]  # for viewers that have no kernel
    display(data, raw=True)


def _plain(value: Any) -> str:
    if isinstance(value, float):
        # Rounding turns -1e-17 into -0.0, and adding 0 drops its sign.
        return f"{value:.0f}" if abs(value) >= 1000 else f"{round(value, 12) + 0:.3g}"
    return str(value)


def _position(start: Any, values: list[Any]) -> int:
    for i, value in enumerate(values):
        if isinstance(value, Real) and isinstance(start, Real):
            if math.isclose(value, start, abs_tol=1e-12):
                return i
        elif value == start:
            return i
    raise ValueError(f"start={start!r} is not one of the slider's values")


def _frame(draw: Callable[[Any], Figure], value: Any) -> str:
    figure = draw(value)
    if not isinstance(figure, Figure):
        raise TypeError(f"draw must return a Figure, not {type(figure).__name__}")
    svg = io.StringIO()
    # A tight box would change size with its contents, and the picture would jump.
    with plt.rc_context({"savefig.bbox": "standard"}):
        figure.savefig(svg, format="svg")
    plt.close(figure)
    return tidy(svg.getvalue())


def _data_url(svg: str) -> str:
    # Unlike base64, lightly quoted text still compresses well.
    return "data:image/svg+xml," + quote(svg, safe=" /=:;,()")


def _widget(
    frames: list[str], texts: list[str], first: int, label: str, interval: int | None
) -> widgets.VBox:
    image = widgets.Image(value=frames[first].encode(), format="svg+xml")
    image.layout = {"max_width": "100%", "align_self": "flex-start"}
    control = widgets.SelectionSlider(
        options=[(text, i) for i, text in enumerate(texts)],
        value=first,
        description=label,
        style={"description_width": "initial"},
        layout={"width": "32em", "max_width": "100%"},
    )
    control.observe(lambda c: setattr(image, "value", frames[c.new].encode()), "value")
    controls = [control]
    if interval is not None:
        player = widgets.Play(value=first, max=len(frames) - 1, interval=interval)
        widgets.link((player, "value"), (control, "value"))
        controls.insert(0, player)
    return widgets.VBox([image, widgets.HBox(controls)])
