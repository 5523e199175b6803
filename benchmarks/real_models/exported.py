"""Published weights, exported as users export them. Each function writes one model, and returns its real inputs."""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import timm
import torch
import torchvision
import transformers
from onnxruntime.quantization import quantize_dynamic
from optimum.exporters.onnx import main_export

from real_models import sources

GPT = "distilbert/distilgpt2"
WHISPER = "openai/whisper-tiny"


class Normalizing(torch.nn.Module):
    """Takes uint8 pictures with channels last, as a service that decodes JPEG has them."""

    def forward(self, image):
        scaled = image.permute(0, 3, 1, 2).float() / 255
        mean, deviation = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
        return (scaled - mean[:, None, None]) / deviation[:, None, None]


class Detector(torch.nn.Module):
    """DETR with the usual last steps: a least score, and then non-maximum suppression."""

    def __init__(self):
        super().__init__()
        self.detr = transformers.DetrForObjectDetection.from_pretrained(
            "facebook/detr-resnet-50", use_pretrained_backbone=False
        )

    def forward(self, pixel_values):
        found = self.detr(pixel_values)
        scores, labels = found.logits[0].softmax(-1)[:, :-1].max(-1)
        sure = scores > 0.7
        boxes = torchvision.ops.box_convert(found.pred_boxes[0], "cxcywh", "xyxy")[sure]
        kept = torchvision.ops.nms(boxes, scores[sure], 0.5)
        return boxes[kept], scores[sure][kept], labels[sure][kept]


def resnet18_uint8(path):
    network = torch.nn.Sequential(Normalizing(), timm.create_model("resnet18.a1_in1k", pretrained=True))
    images = sources.pixels([sources.picture(name) for name in sources.PHOTOS[:3]], 224, 224)
    export_module(path, network, "image", images, {"image": {0: "batch"}, "logits": {0: "batch"}})
    return [{"image": images}]


def detr_boxes(path):
    photos = [sources.picture(name) for name in ("coffee.png", "motorcycle_left.png")]
    batches = [sources.normalized(sources.pixels([photo], 320, 224)) for photo in photos]
    axes = {"pixel_values": {2: "height", 3: "width"}} | {name: {0: "count"} for name in ("boxes", "scores", "labels")}
    export_module(path, Detector(), "pixel_values", batches[0], axes)
    return [{"pixel_values": batch} for batch in batches]


def distilgpt2_int8(path):
    """Two prompts of unequal length, and then two steps with past keys."""
    with optimum_export(GPT, "text-generation-with-past") as folder:
        quantize_dynamic(folder / "model.onnx", path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(GPT, padding_side="left", pad_token="<|endoftext|>")
    prompts = tokenizer(sources.sentences("objects")[:2], padding=True, return_tensors="np")
    session = onnxruntime.InferenceSession(path)
    ids, mask = prompts["input_ids"], prompts["attention_mask"]
    past = {name: np.zeros((2, 12, 0, 64), np.float32) for name in past_names(session)}
    feeds = []
    for _ in range(3):
        positions = np.maximum(mask.cumsum(1) - 1, 0)[:, -ids.shape[1] :]
        feeds.append({"input_ids": ids, "attention_mask": mask, "position_ids": positions, **past})
        ids, past = next_step(session, feeds[-1], past)
        mask = np.hstack([mask, np.ones_like(ids)])
    return feeds


def whisper_encoder(path):
    with optimum_export(WHISPER, "automatic-speech-recognition", no_post_process=True) as folder:
        shutil.copyfile(folder / "encoder_model.onnx", path)
    return [{"input_features": whisper_features()}]


def whisper_decoder(path):
    """One graph, in which an If chooses between the first step and a step with past keys."""
    with optimum_export(WHISPER, "automatic-speech-recognition-with-past") as folder:
        shutil.copyfile(folder / "decoder_model_merged.onnx", path)
        encoder = onnxruntime.InferenceSession(folder / "encoder_model.onnx")
        (encoded,) = encoder.run(None, {"input_features": whisper_features()})
    session = onnxruntime.InferenceSession(path)
    # Start, English, transcribe, and no timestamps.
    ids = np.array([[50258, 50259, 50359, 50363]])
    past = {name: np.zeros((1, 6, 0, 64), np.float32) for name in past_names(session)}
    declared = {each.name for each in session.get_inputs()}
    feeds = []
    done = 0
    for _ in range(3):
        feed = {"input_ids": ids, "encoder_hidden_states": encoded, "use_cache_branch": np.array([done > 0]), **past}
        if "cache_position" in declared:
            feed["cache_position"] = done + np.arange(ids.shape[1])
        feeds.append(feed)
        # Only the first step gives the keys of the encoder's states.
        renewed = [name for name in past if done == 0 or ".decoder." in name]
        done += ids.shape[1]
        ids, present = next_step(session, feed, renewed)
        past = past | present
    return feeds


def whisper_features():
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(WHISPER)
    return extractor(sources.speech(6, 24), sampling_rate=sources.SPEECH_RATE, return_tensors="np")["input_features"]


def past_names(session):
    return [each.name for each in session.get_inputs() if each.name.startswith("past_key_values")]


def next_step(session, feed, names):
    """The likeliest next tokens, and the past keys of these names to give with them."""
    outputs = dict(zip((each.name for each in session.get_outputs()), session.run(None, feed), strict=True))
    past = {name: outputs[name.replace("past_key_values", "present")] for name in names}
    return outputs["logits"][:, -1:].argmax(-1), past


def export_module(path, module, input_name, example, axes):
    outputs = [name for name in axes if name != input_name]
    arguments = (torch.from_numpy(example),)
    names = {"input_names": [input_name], "output_names": outputs, "dynamic_axes": axes}
    torch.onnx.export(module.eval(), arguments, path, opset_version=17, dynamo=False, **names)
    onnx.checker.check_model(path)


@contextmanager
def optimum_export(name, task, **options):
    with tempfile.TemporaryDirectory() as folder:
        main_export(name, folder, task=task, do_validation=False, **options)
        yield Path(folder)
