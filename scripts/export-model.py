"""Saves an NLI classifier in the ONNX form that warden's local judge reads, with 32-bit and with 8-bit weights."""
import argparse
import inspect
import logging
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="OWNER/NAME on the hub, or a folder")
parser.add_argument("folder", type=Path, help="where to save it")
arguments = parser.parse_args()
folder = arguments.folder


def say(text):
    print(text, file=sys.stderr, flush=True)


say(f"Loading {arguments.model}, which is downloaded if need be")
try:
    import onnx
    import torch
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
    from transformers import AutoModelForSequenceClassification, AutoTokenizer
except ImportError as error:
    sys.exit(f"{error}. Run: pip install 'torch==2.16.*' 'transformers==5.27.*' onnx onnx-ir onnxruntime")

# The tracer warns of every Python branch, and the quantizer names every node.
warnings.simplefilter("ignore")
logging.disable(logging.INFO)

tokenizer = AutoTokenizer.from_pretrained(arguments.model)
model = AutoModelForSequenceClassification.from_pretrained(arguments.model, dtype=torch.float32).eval()
model.config.use_cache = False
(folder / "onnx").mkdir(parents=True, exist_ok=True)
tokenizer.save_pretrained(folder)
model.config.save_pretrained(folder)

example = tokenizer("A cat sits on the mat.", "There is a cat.", return_tensors="pt")
wanted = {"input_ids", "attention_mask"}
if getattr(model.config, "type_vocab_size", 0) > 1:
    wanted.add("token_type_ids")
# The exporter names the inputs in the order of the model's parameters.
inputs = [name for name in inspect.signature(model.forward).parameters if name in wanted and name in example]

with TemporaryDirectory(dir=folder) as draft:
    say("Tracing it")
    traced = Path(draft) / "model.onnx"
    torch.onnx.export(
        model,
        ({name: example[name] for name in inputs},),
        str(traced),
        input_names=inputs,
        output_names=["logits"],
        # warden judges one pair at a time, so whatever depends only on the batch is computed once.
        dynamic_axes={name: {1: "sequence"} for name in inputs},
        opset_version=17,
        dynamo=False,
    )
    del model
    # A model of over 2 GB comes as many files.
    is_large = len(list(Path(draft).iterdir())) > 1

    def save(graph, name):
        say(f"Writing {folder / 'onnx' / name}")
        (folder / "onnx" / f"{name}_data").unlink(missing_ok=True)
        onnx.save(graph, str(folder / "onnx" / name), save_as_external_data=is_large, location=f"{name}_data")

    save(onnx.load(str(traced)), "model.onnx")
    say("Making the 8-bit weights")
    quantizer = MatMulNBitsQuantizer(onnx.load(str(traced)), bits=8, block_size=128, is_symmetric=True, accuracy_level=4)
    quantizer.process()
    save(quantizer.model.model, "model_block8.onnx")

say(f"Done. Set WARDEN_NLI_MODEL=onnx:{folder}")
