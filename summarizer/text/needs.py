"""What a chain's turns needed of the turns before them, as numbers. These records are stored."""

from msgspec import Struct


class Trail(Struct, frozen=True, array_like=True, gc=False):
    """The places of one literal, or of one tool call. Turns and sections count from 0."""

    mark: int  # stands for the literal
    holders: list[int]  # the turns that have it, in order
    uses: list[int]  # those of them that needed an earlier one
    requests: list[int] = []  # the sections whose human message has it


class Needs(Struct, frozen=True):
    literals: list[Trail] = []  # of look-backs
    calls: list[Trail] = []  # of tool calls that were made more than once
