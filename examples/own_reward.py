"""A reward of your own, as a function of the terms that each action is measured by."""

import lsf


def sidestep(terms):
    """Get anywhere but forwards or backwards, without turning."""
    return terms["drift"] - 2 * abs(terms["advance"]) - terms["turn_error"] - 3 * terms["rollover"]


if __name__ == "__main__":
    run = lsf.pretrain({"name": "sidestep", "reward": sidestep, "duration": 2.0}, episodes=400)
    print(lsf.evaluate(run))
