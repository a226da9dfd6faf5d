"""Averages an array across ranks, in place: mpirun -n 4 python average_ranks.py

On the CPU device MPI reads and writes the array's own memory, through DLPack. On NVIDIA GPUs NCCL does,
on kjit's stream, and MPI only introduces the ranks. That part uses CuPy's binding of NCCL.
"""

from typing import Any

import kjit
from mpi4py import MPI


class Ranks:
    """For contiguous float32 arrays on one device."""

    def __init__(self, world: Any, device: kjit.Device) -> None:
        self.world, self.device = world, device
        if not device.is_cpu:
            from cupy.cuda import Device, nccl

            Device(int(device.id.removeprefix("cuda"))).use()
            name = world.bcast(nccl.get_unique_id() if world.rank == 0 else None)
            self.nccl, self.group = nccl, nccl.NcclCommunicator(world.size, name, world.rank)

    def average(self, x: kjit.Array) -> None:
        if self.device.is_cpu:
            self.world.Allreduce(MPI.IN_PLACE, x, MPI.SUM)  # Exporting waits for the work on x.
        else:
            interface: Any = x.__cuda_array_interface__
            address = interface["data"][0]
            stream = self.device.stream.native
            self.group.allReduce(
                address, address, x.size, self.nccl.NCCL_FLOAT32, self.nccl.NCCL_SUM, stream
            )
        x /= self.world.size


def own_device(world: Any) -> kjit.Device:
    """NCCL needs a GPU for each rank. Without that on every node, all take the CPU."""
    node = world.Split_type(MPI.COMM_TYPE_SHARED)
    gpus = [name for name in kjit.devices() if name.startswith("cuda")]
    return kjit.Device(
        gpus[node.rank] if world.allreduce(len(gpus) >= node.size, MPI.LAND) else "cpu"
    )


def main() -> None:
    world = MPI.COMM_WORLD
    device = own_device(world)
    gradient = kjit.arange(4, dtype=kjit.float32, device=device) * (world.rank + 1)
    Ranks(world, device).average(gradient)
    results = world.gather(gradient.tolist())
    if world.rank == 0:
        print(results)


if __name__ == "__main__":
    main()
