"""A streamed flow as it is stored, and as the same events in a file would give it."""


def facts(chain, bodies):
    held = chain.task_id, chain.tool_bytes, chain.lost_messages, chain.inherited, chain.log
    return chain.agent, bodies, *held


def stored(flow):
    chains = {}
    for chain in flow.chains.all():
        rows = list(chain.messages.order_by("position"))
        assert [row.position for row in rows] == [*range(chain.length)]
        assert chain.turns == sum(row.role == "ai" for row in rows)
        chains[chain.key] = facts(chain, [bytes(row.body) for row in rows]), chain.size
    return chains, flow.log, flow.model, flow.measured


def expected(flow):
    chains = {
        chain.key: (
            facts(chain, [message.body for message in chain.messages]),
            sum(message.outline.size for message in chain.messages),
        )
        for chain in flow.chains
    }
    return chains, flow.log, flow.model, flow.measured
