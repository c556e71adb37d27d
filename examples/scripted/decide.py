"""The host calls this just before its vkCreateDevice."""

from contextlib import AbstractContextManager

import pyvk8bit as vk8


def features(instance: int, gpu: int, get_proc: int, info: int) -> AbstractContextManager[int]:
    borrowed = vk8.borrow(instance, gpu, api_version=(1, 2), get_proc_addr=get_proc)
    wanted = vk8.Feature.STORAGE_BUFFER_8BIT_ACCESS | borrowed.supported & vk8.Feature.SHADER_INT8
    print("enabling", wanted)
    return borrowed.enable(wanted, info)
