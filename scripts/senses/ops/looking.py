"""The `look` operation: an image among the sources, for a model to see."""

from senses.ops import images, paths
from senses.ops.memory import Memory
from senses.vault import marks


def look(memory: Memory, source: str) -> images.Image:
    """The image. As with a text, the version that was shown is the one to cite and to mark."""
    image = images.load(memory.vault, paths.find(memory, source))
    marks.note_reading(memory.vault, image.path, image.version)
    return image
