"""export-model.py OWNER/NAME FOLDER: saves an NLI classifier in the ONNX form that warden's local judge reads."""
import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

name, folder = sys.argv[1], Path(sys.argv[2])
tokenizer = AutoTokenizer.from_pretrained(name)
model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32).eval()
model.config.use_cache = False
(folder / "onnx").mkdir(parents=True, exist_ok=True)
tokenizer.save_pretrained(folder)
model.config.save_pretrained(folder)

example = tokenizer("A cat sits on the mat.", "There is a cat.", return_tensors="pt")
inputs = ["input_ids", "attention_mask"]
torch.onnx.export(
    model,
    tuple(example[name] for name in inputs),
    folder / "onnx" / "model.onnx",
    input_names=inputs,
    output_names=["logits"],
    dynamic_axes={**{name: {0: "batch", 1: "sequence"} for name in inputs}, "logits": {0: "batch"}},
    opset_version=17,
    dynamo=False,
)
