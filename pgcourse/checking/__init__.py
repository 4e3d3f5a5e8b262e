"""How an answer is checked, in three steps that `check` and the grader share.

    job = task.job(seed)                  what to try the answer on       (tasks.py)
    seen = observe(answer, job)           run it, and keep plain data     (runner.py)
    verdict = task.judge(job, seen)       compare with the oracle         (tasks.py)

Only the second step touches the student's code, so the grader runs it in another
process. It needs `runner.py` alone, which holds no oracle.

Two kinds of task are random, and have modules of their own: sampler.py and learner.py.
"""
