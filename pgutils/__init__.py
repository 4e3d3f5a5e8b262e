"""Policy gradients, written to be read.

Start with `rules.py`, which holds the algorithms. Then, by chapter:

    1 to 10     policies, gains, features, critics, episodes, environments/
                exact, estimators, sampling: the answers that learning is held against
    11 and 12   advantages, natural, ppo, actor, network
    13 and 14   language, probes, comparing

The rest can be skipped. `learners`, `training`, `run` and `plots` repeat a rule and
show the result, `validate` and `contracts` check input, and `vectors`, `compiling`
and `_numba` make it fast.
"""

# ruff: noqa: F401 (these imports are the public names)
from . import estimators, exact, language, natural, rules
from .actor import Actor
from .advantages import gae, n_step, normalise
from .comparing import compare
from .contracts import check_score
from .critics import LinearQ, LinearV
from .environments.control import CartPole, LinearQuadratic
from .environments.tabular import ContextualBandit, Gridworld, ShortCorridor, TabularMDP
from .episodes import discounted_returns, generate_episode
from .features import Constant, Identity, OneHot, Polynomial, Table
from .gains import Gain, Logistic, Probit
from .learners import actor_critic, batch_rule, online_rule, reinforce
from .plots import COLOURS, curve, use_style
from .policies import BernoulliLogistic, BinaryNeuron, Gaussian, Softmax
from .ppo import ppo
from .probes import probe
from .run import DivergenceWarning, PPORun, Run
from .sampling import rollout, sample_gradients
from .training import train
