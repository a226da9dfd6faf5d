"""Compiles through NVRTC or hipRTC with ctypes, and prints every answer: rtc.py REQUEST"""

import ctypes
import hashlib
import json
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path


def strings(texts):
    return (c_char_p * len(texts))(*[text.encode() for text in texts])


class Program:
    def __init__(self, library, source, name="program.cu", headers=()):
        self.prefix = "nvrtc" if "nvrtc" in Path(library).name else "hiprtc"
        # A wheel's NVRTC finds its builtins only if they are loaded already.
        for builtins in Path(library).parent.glob("libnvrtc-builtins.so.*.*"):
            ctypes.CDLL(builtins)
        self.library, self.handle = ctypes.CDLL(library), c_void_p()
        headers = dict(headers)
        status = self.function("CreateProgram")(
            byref(self.handle),
            source.encode(),
            name and name.encode(),
            len(headers),
            strings(headers.values()) if headers else None,
            strings(headers) if headers else None,
        )
        assert status == 0

    def function(self, name):
        return getattr(self.library, self.prefix + name, None)

    def call(self, name, *arguments):
        return self.function(name)(self.handle, *arguments)

    def compile(self, options):
        return self.call("CompileProgram", len(options), strings(options))

    def output(self, name):
        """Its bytes, or else the library's status."""
        size = c_size_t()
        if status := self.call(f"Get{name}Size", byref(size)):
            return status
        buffer = ctypes.create_string_buffer(size.value)
        return self.call(f"Get{name}", buffer) or buffer.raw

    def lowered_name(self, expression):
        name = c_char_p()
        return self.call("GetLoweredName", expression.encode(), byref(name)) or name.value.decode()

    def answers(self, names=()):
        answers = {name: self.lowered_name(name) for name in names}
        for name in ("ProgramLog", "PTX", "CUBIN", "LTOIR", "OptiXIR", "Code", "Bitcode"):
            if self.function(f"Get{name}"):
                answer = self.output(name)
                if isinstance(answer, bytes):
                    is_text = name in ("ProgramLog", "PTX")
                    answer = answer.decode() if is_text else hashlib.sha256(answer).hexdigest()
                answers[name] = answer
        return answers


def compile_request(library, source, options, names=(), ask=(), again=None, **more):
    program = Program(library, source, **more)
    for name in names:
        program.call("AddNameExpression", name.encode())
    answers = {"status": program.compile(options)} | program.answers([*names, *ask])
    if again:
        answers["again"] = {"status": program.compile(again)} | program.answers(names)
    answers["destroyed"] = program.function("DestroyProgram")(byref(program.handle))
    return answers


if __name__ == "__main__":
    print(json.dumps(compile_request(**json.loads(sys.argv[1]))))
