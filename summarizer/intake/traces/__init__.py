"""Joins the observations of a Langfuse trace into whole histories.

A trace has one generation for each model call. It holds the request as it was sent, summaries
included, and the answer. No generation holds the whole history, but together they do. Take these
three, in which T is a turn and S is a summary:

    call 1    request: H            answer: T1
    call 2    request: H T1         answer: T2
    call 3    request: H S T2       answer: T3

Call 2 begins as call 1 ended, so it belongs to the same chain. In call 3, T2 is still there and S
stands where T1 was. So the history is H T1 T2 T3, and S is recorded as the summary of T1.

`observations` and `blocks` reduce each event to digests that can be compared. `sorting` puts the
calls in order and finds each one's chain. `alignment` lines a request up with that chain, and
`joining` adds what is new. `growing` does the same for a flow that is still streaming.
"""
