"""The peer of `lsf learn`: Stable-Baselines3's PPO with its defaults and normalised inputs, on one core.

python examples/sb3_ppo.py Hopper-v5 1000000 0      after `pip install stable-baselines3`
"""

import sys
import time

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

name, steps, seed = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
torch.set_num_threads(1)
env = VecNormalize(make_vec_env(name, seed=seed))
start = time.process_time()
model = PPO("MlpPolicy", env, seed=seed, device="cpu").learn(steps)
seconds = time.process_time() - start
env.training = False
print(f"{name}: a return of {evaluate_policy(model, env, 20)[0]:.0f} after {seconds:.0f} CPU s")
