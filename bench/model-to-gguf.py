"""Converts a SmolLM2 folder from Hugging Face to the GGUF file that llama.cpp reads, at 8 bits a weight.

llama.cpp's own converter needs PyTorch; this one needs only `pip install gguf`.
Usage: python model-to-gguf.py MODEL_FOLDER OUT.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

Q8_0 = gguf.GGMLQuantizationType.Q8_0
folder, out = Path(sys.argv[1]), sys.argv[2]
config = json.loads((folder / "config.json").read_text())
layers, heads, kv_heads = (config[f"num_{name}"] for name in ("hidden_layers", "attention_heads", "key_value_heads"))

writer = gguf.GGUFWriter(out, "llama")
writer.add_block_count(layers)
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

tokenizer = json.loads((folder / "tokenizer.json").read_text())
vocabulary = tokenizer["model"]["vocab"]
special = {token["content"] for token in tokenizer["added_tokens"]}
tokens = sorted(vocabulary, key=vocabulary.get)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
writer.add_add_bos_token(False)
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

# A safetensors file is the length of a JSON header, the header, and the raw tensors.
weights = np.memmap(folder / "model.safetensors", mode="r")
start = 8 + int(weights[:8].view("<u8")[0])
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
for name, entry in json.loads(weights[8:start].tobytes()).items():
    if name == "__metadata__":
        continue
    assert entry["dtype"] == "BF16", f"{name} is {entry['dtype']}, and only BF16 is read"
    begin, end = entry["data_offsets"]
    tensor = weights[start + begin : start + end].view("<u2").reshape(entry["shape"])
    # llama.cpp rotates neighbouring rows together, where transformers pairs the two halves of a head.
    rotated = {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2])
    if rotated:
        tensor = tensor.reshape(rotated, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    target = names.get_name(name, try_suffixes=(".weight",))
    # BF16 is the upper half of a 32-bit float.
    tensor = (tensor.astype("<u4") << 16).view("<f4")
    if tensor.ndim == 1:
        writer.add_tensor(target, tensor)
    else:
        writer.add_tensor(target, gguf.quantize(tensor, Q8_0), raw_dtype=Q8_0)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
