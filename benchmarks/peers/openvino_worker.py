"""Answers each JSON line of requests with a JSON line of outputs. Runs in the peers' environment."""

import json
import sys

import numpy as np
import openvino
import openvino_genai as genai

folder, properties = sys.argv[1], json.loads(sys.argv[2])
scheduler = genai.SchedulerConfig()
scheduler.cache_size = 1
scheduler.max_num_batched_tokens = 512
scheduler.enable_prefix_caching = True
pipeline = genai.ContinuousBatchingPipeline(folder, scheduler, "CPU", properties)


def config(request: dict) -> genai.GenerationConfig:
    end_id = request["end_id"]
    ending = {"ignore_eos": True} if end_id is None else {"eos_token_id": end_id, "stop_token_ids": {end_id}}
    return genai.GenerationConfig(max_new_tokens=request["max_new_tokens"], **ending)


for line in sys.stdin:
    requests = json.loads(line)
    prompts = [openvino.Tensor(np.array([request["ids"]], np.int64)) for request in requests]
    results = pipeline.generate(prompts, list(map(config, requests)))
    print(json.dumps([result.m_generation_ids[0] for result in results]), flush=True)
