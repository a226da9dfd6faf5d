"""cuda.core's program cache, all through its public API, which needs no GPU.

With an include path its docs have the caller make the key, from a fingerprint of the headers. The
toolkit's headers are left out of it, since the key has NVRTC's version.
"""

import hashlib
from pathlib import Path

from cuda.core import ObjectCode, Program, ProgramOptions
from cuda.core.utils import FileStreamProgramCache, make_program_cache_key

from . import Job
from .parallel import map_programs


def fingerprint(folders: list[str]) -> bytes:
    digest = hashlib.sha256()
    for folder in folders:
        for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            digest.update(bytes(path) + b"\0" + path.read_bytes())
    return digest.digest()


def obtain(job: Job) -> list[ObjectCode]:
    source, headers = job.source(), fingerprint(job.include_dirs)
    folders = job.include_dirs + job.toolkit_dirs
    options = ProgramOptions(arch=job.target, std="c++17", include_path=folders)

    def object_for(names: list[str]) -> ObjectCode:
        key = make_program_cache_key(
            code=source,
            code_type="c++",
            options=options,
            target_type="cubin",
            name_expressions=names,
            extra_digest=headers,
        )
        if (cubin := cache.get(key)) is not None:
            return ObjectCode.from_cubin(cubin)
        compiled = Program(source, "c++", options=options).compile("cubin", name_expressions=names)
        cache[key] = compiled
        return compiled

    with FileStreamProgramCache(job.cache_dir) as cache:
        return map_programs(object_for, job)
