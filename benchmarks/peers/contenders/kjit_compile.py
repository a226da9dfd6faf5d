"""kjit, asked for one kernel after another."""

import kjit

from . import Job


def obtain(job: Job) -> list[kjit.Binary]:
    template = kjit.Template.from_file(job.path, job.entry, include_dirs=job.include_dirs)
    arguments = [(getattr(kjit, dtype), size) for dtype, size in job.arguments]
    return [template.compile(*each, target=job.target) for each in arguments]
