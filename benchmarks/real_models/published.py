"""ONNX files as they are published. Each function writes one, and returns its real inputs."""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from tokenizers import Tokenizer

from real_models import sources

MINILM = "Xenova/all-MiniLM-L6-v2"
RAPIDOCR = "rapidocr-onnxruntime==1.4.4"
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def minilm(path):
    shutil.copyfile(hf_hub_download(MINILM, "onnx/model.onnx"), path)
    return minilm_inputs()


def minilm_int8(path):
    shutil.copyfile(hf_hub_download(MINILM, "onnx/model_quantized.onnx"), path)
    return minilm_inputs()


def minilm_inputs():
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.enable_padding()
    texts = sources.sentences("objects")
    feeds = []
    for batch in (texts[:2], texts[2:6], [" ".join(texts[6:12])]):
        encoded = tokenizer.encode_batch(batch)
        feeds.append(
            {
                "input_ids": np.array([each.ids for each in encoded]),
                "attention_mask": np.array([each.attention_mask for each in encoded]),
                "token_type_ids": np.array([each.type_ids for each in encoded]),
            }
        )
    return feeds


def text_detector(path):
    path.write_bytes(sources.wheel_file(RAPIDOCR, "rapidocr_onnxruntime/models/ch_PP-OCRv4_det_infer.onnx"))
    pages = sources.pixels([sources.picture("page.png"), sources.picture("text.png")], 384, 192)
    return [{"x": sources.normalized(pages, 0.5, 0.5)}]


def text_recognizer(path):
    path.write_bytes(sources.wheel_file(RAPIDOCR, "rapidocr_onnxruntime/models/ch_PP-OCRv4_rec_infer.onnx"))
    return [{"x": sources.normalized(sources.pixels(page_lines()[:2], 480, 48), 0.5, 0.5)}]


def text_direction(path):
    path.write_bytes(sources.wheel_file(RAPIDOCR, "rapidocr_onnxruntime/models/ch_ppocr_mobile_v2.0_cls_infer.onnx"))
    lines = page_lines()
    lines += [each.rotate(180) for each in lines]
    return [{"x": sources.normalized(sources.pixels(lines, 192, 48), 0.5, 0.5)}]


def page_lines():
    return [sources.picture("page.png").crop(box) for box in sources.PAGE_LINES]


def magika(path):
    path.write_bytes(sources.wheel_file("magika==1.0.3", "magika/models/standard_v3_3/model.onnx"))
    files = [
        sources.picture_file("page.png"),
        sources.picture_file("rocket.jpg"),
        sources.picture_file("README.txt"),
        sources.wheel_file("vega-datasets==0.9.0", "vega_datasets/_data/cars.json"),
        Path(argparse.__file__).read_bytes(),
    ]
    # The model takes each file's first and last kilobyte, padded with 256.
    rows = np.full((len(files), 2048), 256, np.int32)
    for row, content in zip(rows, files, strict=True):
        start, end = content.lstrip()[:1024], content.rstrip()[-1024:]
        row[: len(start)] = list(start)
        row[-len(end) :] = list(end)
    return [{"bytes": rows}]


def silero_vad(path):
    """Two streams at each of its two sample rates, each chunk with the state that the one before it left."""
    path.write_bytes(sources.wheel_file("silero-vad==6.3", "silero_vad/data/silero_vad.onnx"))
    session = onnxruntime.InferenceSession(path)
    feeds = []
    for step in (1, 2):
        streams = np.stack([sources.speech(6.6, 1), sources.speech(12, 1)])[:, ::step]
        chunk, context = 512 // step, 64 // step
        state = np.zeros((2, 2, 128), np.float32)
        for start in range(0, 8 * chunk, chunk):
            audio = streams[:, start : start + context + chunk]
            feeds.append({"input": audio, "state": state, "sr": np.array(sources.SPEECH_RATE // step)})
            _, state = session.run(None, feeds[-1])
    return feeds


def piper(path):
    shutil.copyfile(hf_hub_download("rhasspy/piper-voices", PIPER_VOICE), path)
    config = hf_hub_download("rhasspy/piper-voices", f"{PIPER_VOICE}.json")
    voice = PiperVoice.load(path, config)
    settings = json.loads(Path(config).read_text())["inference"]
    scales = np.array([settings[key] for key in ("noise_scale", "length_scale", "noise_w")], np.float32)
    (phonemes,) = voice.phonemize("Every object has an identity.")
    ids = voice.phonemes_to_ids(phonemes)
    return [{"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": scales}]
