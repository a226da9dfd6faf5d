"""Four of Ray's workers compile one kernel with cuda.core, which knows nothing of kjit."""

import json
import os
import subprocess

import ray


@ray.remote(max_calls=1)
def compile_kernel():
    from cuda.core import Program, ProgramOptions

    source = 'extern "C" __global__ void k(float* x) { *x *= 3; }'
    return Program(source, "c++", options=ProgramOptions(arch="sm_90")).compile("cubin").code


# The workers must get kjit's settings from `runtime_env`, as they would on other machines.
variables = json.loads(subprocess.check_output(["kcache", "env", "--json"]))
variables |= {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("KJIT_")}
ray.init(num_cpus=4, include_dashboard=False, runtime_env={"env_vars": variables})
codes = set(ray.get([compile_kernel.remote() for _ in range(4)]))
ray.shutdown()
print(len(codes))
