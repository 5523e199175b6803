"""Makes a sound like speech: vowels with a gliding pitch. A speech model takes noise for silence."""

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.suites.generation.recipes import Values
from ort_parity.suites.generation.values.numbers import bell
from ort_parity.suites.generation.values.request import Request

_RATE = 16000
_SYLLABLE = _RATE // 4
# A longer sound, or a larger batch, repeats what was made.
_MOST_SAMPLES = 3 * _RATE
# The three resonances of some vowels, in hertz.
_VOWELS = ((730, 1090, 2440), (270, 2290, 3010), (530, 1840, 2480), (570, 840, 2410), (300, 870, 2240))
_HARMONICS = 24
_LOUDNESS = {Values.WIDE: 0.95, Values.SIGNED: 0.15}


def draw_sound(request: Request) -> NDArray:
    """Samples between -1 and 1."""
    random = request.random
    syllables = -(-min(request.count, _MOST_SAMPLES) // _SYLLABLE)
    voice = np.concatenate([_syllable(random) for _ in range(syllables + 1)])
    # From the middle of a syllable, so that even one frame is voiced.
    voice = np.resize(voice[_SYLLABLE // 3 :], request.count)
    voice = voice.reshape(-1, request.shape[-1])
    # The first item is loud and clear. The others are quieter, down to a whisper, and noisier.
    levels = np.ldexp(np.float32(_LOUDNESS.get(request.recipe.values, 0.5)), -(np.arange(len(voice)) % 5))
    noise = np.array([0.004, 0.02, 0.1], np.float32)[np.arange(len(voice)) % 3]
    return np.asarray((voice + bell(random, voice.shape) * noise[:, None]) * levels[:, None])


def _syllable(random: np.random.Generator) -> NDArray:
    progress = np.arange(_SYLLABLE) / _SYLLABLE
    pitch, glide = 105 + 90 * random.random(), 0.3 * random.random() - 0.2
    cycles = pitch * (progress + glide * progress * progress / 2) * _SYLLABLE / _RATE
    resonances = _VOWELS[random.integers(len(_VOWELS))]
    wave = np.zeros(_SYLLABLE)
    for harmonic in range(1, _HARMONICS + 1):
        distances = [(harmonic * pitch - resonance) / 90 for resonance in resonances]
        gains = [1 / (1 + distance * distance) for distance in distances]
        wave += (0.3 / harmonic + gains[0] + gains[1] / 2 + gains[2] / 4) * _sine(cycles * harmonic)
    wave *= 4 * progress * (1 - progress)
    return np.asarray(wave / np.abs(wave).max(), np.float32)


def _sine(cycles: NDArray) -> NDArray:
    """Within a thousandth of the sine, from two parabolas."""
    phase = 2 * (cycles - np.floor(cycles)) - 1
    parabola = 4 * phase * (1 - np.abs(phase))
    return np.asarray(parabola * (0.775 + 0.225 * np.abs(parabola)))
