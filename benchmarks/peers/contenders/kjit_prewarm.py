"""kjit, given the whole list first."""

import kjit

from . import Job


def obtain(job: Job) -> list[kjit.Binary]:
    template = kjit.Template.from_file(job.path, job.entry, include_dirs=job.include_dirs)
    arguments = [(getattr(kjit, dtype), size) for dtype, size in job.arguments]
    kjit.prewarm(template, arguments, targets=[job.target])
    return [template.compile(*each, target=job.target) for each in arguments]
