"""Whatever befalls the database and the server, each death reaches a healthy receiver once."""

import random
import re
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from tests.harness.recorded import MODEL
from tests.harness.server import Server, eventually
from tests.support.alerts import messages_at, receiving
from tests.support.live_pentagi import LivePentagi

FLOWS = 4


class Trial:
    """Several flows at work, and mishaps between their writes, all in one seed's order."""

    def __init__(self, seed, server, postgres, healthy):
        self.chance = random.Random(seed)
        self.server, self.postgres, self.healthy = server, postgres, healthy
        self.pentagi = LivePentagi(postgres)
        self.deaths = Counter()  # by the flow's number

    def flow(self, number):
        """Writes one flow, and yields between its writes. The odd ones die in some tasks."""
        pentagi = self.pentagi
        pentagi.start_flow(number)
        for task in (1, 2):
            for turns in range(1, self.chance.randint(2, 4)):
                yield pentagi.work(number, turns, task)
            if self.chance.random() < 0.3:
                yield pentagi.spoil(number)
                yield pentagi.mend(number)
            if number % 2 and (task == 2 or self.chance.random() < 0.5):
                self.deaths[number] += 1
                yield pentagi.refuse_coder(number, task)
            else:
                yield pentagi.end_task(number, turns, task)
            yield pentagi.set_status(number, "waiting")
            yield pentagi.set_status(number, "running")
        pentagi.set_status(number, self.chance.choice(["waiting", "finished"]))

    def run(self, flows):
        flows = [*flows]
        mishaps = [self.outage, self.restart, self.stop_for_a_while]
        due = dict(zip(self.chance.sample(range(24), len(mishaps)), mishaps, strict=True))
        step = 0
        while flows:
            flow = self.chance.choice(flows)
            if next(flow, "ended") == "ended":
                flows.remove(flow)
            time.sleep(self.chance.choice([0, 0, 0, 0.1, 0.6]))
            if mishap := due.get(step):
                mishap()
            step += 1
        if not self.server.process:
            self.server.start()
        eventually(lambda: self.told() == self.deaths)

    def outage(self):
        if not self.server.process:
            self.server.start()
        told = self.count("Chaintune cannot read")
        self.postgres.stop()
        try:
            eventually(lambda: self.count("Chaintune cannot read") > told)
        finally:
            self.postgres.start()
        eventually(lambda: self.count("Chaintune can read") > told)

    def count(self, words):
        return sum(words in message for message in messages_at(self.healthy))

    def restart(self):
        self.stop_for_a_while()
        self.server.start()

    def stop_for_a_while(self):
        """The kill waits for a moment when nothing is on its way to the healthy receiver.

        An alert that a kill interrupts is rightly sent again, which another test shows.
        """
        if self.server.process:
            eventually(self.kill_unless_sending)

    def kill_unless_sending(self):
        self.server.process.send_signal(signal.SIGSTOP)
        with closing(sqlite3.connect(self.server.folder / "chaintune.sqlite3")) as database:
            query = "SELECT 1 FROM dashboard_delivery WHERE sent IS NULL AND label LIKE ?"
            label = f"%:{self.healthy.server.server_port}/%"
            is_sending = database.execute(query, [label]).fetchone()
        if is_sending:
            self.server.process.send_signal(signal.SIGCONT)
        else:
            self.server.kill()
        return not is_sending

    def told(self):
        titles = [body["title"] for _, body in self.healthy.requests if is_death(body["message"])]
        return Counter(int(re.search(r"\d+", title)[0]) for title in titles)


def is_death(message):
    return "refused" in message and "coder" in message


@pytest.mark.parametrize(
    ("seed", "bad_answer"),
    [(1, (503, "", {})), (2, lambda _: time.sleep(6) or {})],
    ids=["beside a failing receiver", "beside a slow receiver"],
)
def test_each_death_reaches_a_healthy_receiver_exactly_once(
    tmp_path, migrated_sqlite, postgres, receiver, seed, bad_answer
):
    environment = {"DATABASE_URL": "", "CHAINTUNE_BLIND_SECONDS": "1"}
    with (
        Server(tmp_path / "data", like=migrated_sqlite, **environment) as server,
        receiving(bad_answer) as bad,
    ):
        trial = Trial(seed, server.start(), postgres, receiver)
        server.post("/installation/answer/", data={f"window.{MODEL}": "32K"})
        server.post("/stream/alerts/", data={"alert_url": f"{bad.alert_url} {receiver.alert_url}"})
        flows = [trial.flow(number) for number in range(1, FLOWS + 1)]
        next(flows[0])
        trial.pentagi.set_status(1, "waiting")
        server.post("/connections/", data={"url": trial.pentagi.url})
        trial.run(flows)
        trial.pentagi.reinstall()
        trial.run(trial.flow(number) for number in range(1, FLOWS + 1))
        trial.restart()
        time.sleep(3)  # in which a repeat would come
        assert trial.told() == trial.deaths
        assert trial.deaths.total() >= 4
        assert bad.requests
        assert trial.count("Chaintune cannot read") == trial.count("Chaintune can read") >= 2
        assert "Traceback" not in server.log.read_text()
