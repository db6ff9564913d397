"""Profiles the native code that Python calls, on every thread, through ctypes.

    python3 from_python.py /usr/local/lib/libsampler.so && sprof report --all python.data
"""
import ctypes
import os
import sys
import threading
import zlib

sampler = ctypes.CDLL(sys.argv[1])
sampler.sprof_error.restype = ctypes.c_char_p


def check(result: int) -> None:
    if result < 0:
        raise OSError(-result, sampler.sprof_error().decode())


def compress() -> None:
    check(sampler.sprof_name_thread(b"compressor"))
    zlib.compress(data)


data = os.urandom(8 << 20)
profile = ctypes.c_void_p()
check(sampler.sprof_start(None))
thread = threading.Thread(target=compress)
thread.start()
thread.join()
check(sampler.sprof_stop())
check(sampler.sprof_retrieve(ctypes.byref(profile)))
check(sampler.sprof_save(profile, b"python.data"))
sampler.sprof_profile_free(profile)
