"""pipeline.py MODEL <pairs.jsonl: the peer of `warden judge`, with the pipeline of Python's transformers."""
import json
import sys

from transformers import pipeline

classify = pipeline("text-classification", model=sys.argv[1], top_k=None, device="cpu", dtype="float32")
for pair in map(json.loads, sys.stdin):
    scores = classify({"text": pair["premise"], "text_pair": pair["hypothesis"]}, truncation=True, max_length=512)
    entailment = next(each["score"] for each in scores if each["label"].lower() == "entailment")
    print("SUPPORTED" if entailment >= 0.5 else "NOT_SUPPORTED")
