"""A kjit kernel as a PyTorch operator, forward and backward, checked and then used in training.

Its argument is the device, such as `cuda`. By default it runs on the CPU.
"""

import sys
from typing import Any

import kjit
import torch

SOURCE = """
// Snake, x + sin(x)^2: an activation that suits periodic data.
template <class T>
__global__ void snake(const T* x, T* y, long n) {
  const long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + sin(x[i]) * sin(x[i]);
}

template <class T>
__global__ void snake_backward(const T* x, const T* dy, T* dx, long n) {
  const long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
  if (i < n) dx[i] = dy[i] * (1 + sin(2 * x[i]));
}
"""
FORWARD = kjit.Template(SOURCE, "snake")
BACKWARD = kjit.Template(SOURCE, "snake_backward")
BLOCK = 256


def run(template: kjit.Template, *inputs: torch.Tensor) -> torch.Tensor:
    x = inputs[0]
    result = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    device = f"hip{x.device.index}" if x.is_cuda and torch.version.hip else str(x.device)
    # On a GPU, the launch goes to PyTorch's current stream.
    template.kernel(x.dtype, device=device).launch(
        (x.numel() + BLOCK - 1) // BLOCK,
        BLOCK,
        *(each.contiguous() for each in inputs),
        result,
        x.numel(),
    )
    if not x.is_cuda:
        kjit.synchronize(device)  # PyTorch takes a CPU operator's result as ready.
    return result


def forward(x: torch.Tensor) -> torch.Tensor:
    return run(FORWARD, x)


def backward(x: torch.Tensor, dy: torch.Tensor) -> torch.Tensor:
    return run(BACKWARD, x, dy)


def keep_input(ctx: Any, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
    ctx.save_for_backward(*inputs)


snake = torch.library.custom_op("kjit::snake", forward, mutates_args=())
snake_backward = torch.library.custom_op("kjit::snake_backward", backward, mutates_args=())
snake.register_fake(lambda x: x.new_empty(x.shape))
snake_backward.register_fake(lambda x, dy: x.new_empty(x.shape))
snake.register_autograd(
    lambda ctx, dy: snake_backward(*ctx.saved_tensors, dy), setup_context=keep_input
)


def train() -> tuple[float, float]:
    """Fits sin(3x), and gives the first and the last loss."""
    x = torch.linspace(-2, 2, 200)[:, None]
    hidden, output = torch.nn.Linear(1, 32), torch.nn.Linear(32, 1)
    optimizer = torch.optim.Adam([*hidden.parameters(), *output.parameters()], lr=0.03)
    losses = []
    for _ in range(400):
        loss = torch.nn.functional.mse_loss(output(snake(hidden(x))), torch.sin(3 * x))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses[0], losses[-1]


if __name__ == "__main__":
    torch.set_default_device(sys.argv[1] if sys.argv[1:] else "cpu")
    torch.manual_seed(0)
    sample = torch.randn(5, 7, dtype=torch.float64, requires_grad=True)
    print("gradcheck:", torch.autograd.gradcheck(snake, sample))
    print("loss: {:.4f} -> {:.4f}".format(*train()))
