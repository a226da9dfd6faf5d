"""What DLPack doesn't tell of PyTorch's and CuPy's GPU arrays: their library's current stream."""

import sys


def export(array: object) -> tuple[object, int] | None:
    """The array's DLPack capsule, and the native handle of the current stream on its GPU.

    Nothing is ordered yet, which is what `stream=-1` asks. Any other library's array gives None.
    """
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor):
        with torch.cuda.device(array.device):  # It exports only from its current GPU.
            return array.__dlpack__(stream=-1), torch.cuda.current_stream().cuda_stream
    if cupy and isinstance(array, cupy.ndarray):
        return array.__dlpack__(stream=-1), cupy.cuda.get_current_stream(array.device.id).ptr
    return None
