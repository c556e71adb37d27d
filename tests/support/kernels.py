"""Random kernels that are free of races, since each invocation keeps to bytes of its own.

They reach those through several views. A driver may take views to be apart, so each kernel comes
with a model: the same statements through one array of bytes.
"""

import random
from typing import NamedTuple

from spirv import ARITHMETIC

GROUPS = 2
SIZE = 1024

THROUGH_VIEWS = """
    layout(binding = 0) buffer S { uint16_t shorts[]; };
    layout(binding = 0) buffer W { uint words[]; };
    layout(binding = 1) readonly buffer R { uint8_t same[]; };
    #define PEEK(at) same[at]
    #define PAIR(at, x) shorts[(at) / 2] = uint16_t(x)
    #define FLIP(at, x) atomicXor(words[(at) / 4], ((x) & 255u) << 8 * ((at) % 4))
"""
THROUGH_BYTES = """
    #define PEEK(at) bytes[at]
    #define PAIR(at, x) { bytes[at] = uint8_t(x); bytes[(at) + 1] = uint8_t((x) >> 8); }
    #define FLIP(at, x) bytes[at] ^= uint8_t(x)
"""


class Kernel(NamedTuple):
    source: str
    model: str


class Writer:
    def __init__(self, seed):
        self.random = choose = random.Random(seed)
        self.group = choose.choice([1, 5, 16, 24, 40])
        self.owned = choose.choice([1, 1, 2, 2, 3, 4, 5, 6, 8, 9])
        self.rows = choose.choice([n for n in (1, 1, 2, 3) if self.owned % n == 0])
        self.start = choose.choice([0, 0, 1, 2, 3])
        self.functions = []

    def at(self, dynamic=0.2):
        if self.random.random() < dynamic:
            return f"AT(x % {self.owned}u)"
        return f"AT({self.random.randrange(self.owned)}u)"

    def condition(self):
        return self.random.choice(["(x & 4u) != 0u", "i % 7u != 2u", "i < 11u", "x % 5u != 0u"])

    def fill(self):
        """Most of its bytes, in about their order."""
        places = [k for k in range(self.owned) if self.random.random() < 0.9]
        if self.random.random() < 0.3:
            self.random.shuffle(places)
        return "".join(f"bytes[AT({k}u)] = uint8_t(x += 37u);" for k in places)

    def gather(self):
        view = self.random.choice(["bytes[{}]", "PEEK({})"])
        loads = (view.format(self.at()) for _ in range(self.random.randint(1, 6)))
        return "".join(f"x = x * 3u + {load};" for load in loads)

    def pair(self):
        if self.start % 2 or self.owned // self.rows % 2:
            return self.fill()
        return f"x *= 259u; PAIR(AT({2 * self.random.randrange(self.owned // 2)}u), x);"

    def call(self, depth):
        """Of several blocks. It may change its caller's index, and return early."""
        body = self.block(depth + 1, may_return=True)
        name = f"f{len(self.functions)}"
        self.functions.append(f"void {name}(uint at, inout uint x) {{ x += 1u; {body} }}")
        return f"{name}(at, x);"

    def statement(self, depth, may_return):
        def block():
            return self.block(depth + 1, may_return)

        k = f"k{depth}"
        simple = [
            self.fill,
            self.gather,
            self.gather,
            self.pair,
            lambda: f"bytes[{self.at()}] = uint8_t(x += 11u);",
            lambda: f"bytes[{self.at()}] = PEEK({self.at()});",
            lambda: f"FLIP({self.at()}, x);",
        ]
        nested = [
            lambda: self.call(depth),
            lambda: f"if ({self.condition()}) {{ {block()} }}",
            lambda: f"if ({self.condition()}) {{ {block()} }} else {{ {block()} }}",
            lambda: f"for (uint {k} = 0u; {k} < i % 3u; ++{k}) {{ {block()} }}",
            # No value outlives these. SwiftShader and lavapipe 22 would corrupt it in any shader.
            lambda: (
                f"for (uint {k} = 0u, y = x;; ++{k}) {{ {{ uint x = y + {k}; {block()} }} "
                f"if ({k} >= i % 3u) break; }}"
            ),
            lambda: (
                f"{{ uint {k} = 0u, y = x; do {{ uint x = y + {k}; {block()} }} "
                f"while (++{k} <= i % 3u); }}"
            ),
        ]
        exits = [lambda: f"if (!({self.condition()})) return;"] if may_return else []
        return self.random.choice(simple + exits + (nested if depth < 2 else []))()

    def block(self, depth, may_return):
        count = self.random.randint(1, 4)
        return "".join(self.statement(depth, may_return) for _ in range(count))

    def last_stores(self):
        """What a renderer does, so that invocations can merge. Now and then more follows."""
        choose, stores = self.random, self.fill()
        if choose.random() < 0.3:
            stores += f"bytes[{self.at(dynamic=0.7)}] = uint8_t(~x);"
        if choose.random() < 0.3:
            self.functions.append(f"void put(uint at, uint x) {{ {stores} }}")
            stores = "put(at, x);"
        guard = choose.choice(["", "if ({0})", "if (!({0})) return;"]).format(self.condition())
        more = self.statement(1, may_return=True) if choose.random() < 0.25 else ""
        return f"{self.gather()} {guard} {{ {stores} }} {more}"

    def main(self):
        if self.random.random() < 0.45:
            return self.last_stores()
        # After a barrier, each invocation takes over the bytes of another.
        phases = (
            f"""{self.block(0, may_return=False)} memoryBarrierBuffer(); barrier();
                at = START(i - i % {self.group}u + (i + {turn}u) % {self.group}u);"""
            for turn in range(1, self.random.randint(1, 3))
        )
        return "".join(phases) + self.block(0, may_return=True)


def kernel(seed):
    writer = Writer(seed)
    body, across = writer.main(), writer.owned // writer.rows
    pitch = across * writer.group * GROUPS
    text = f"""{ARITHMETIC}layout(local_size_x = {writer.group}) in;
        layout(binding = 0) buffer B {{ uint8_t bytes[]; }};
        layout(binding = 2) restrict buffer X {{ uint sums[]; }};
        VIEWS
        #define i gl_GlobalInvocationID.x
        #define START(owner) ({writer.start}u + {across}u * (owner))
        #define AT(k) (at + (k) / {across}u * {pitch}u + (k) % {across}u)
        {" ".join(writer.functions)}
        void main() {{ uint at = START(i), x = i; {body} sums[i] = x; }}"""
    return Kernel(text.replace("VIEWS", THROUGH_VIEWS), text.replace("VIEWS", THROUGH_BYTES))
