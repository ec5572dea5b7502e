"""The worker by itself, with jobs that end when they are told to."""

import threading

import pytest
from PySide6.QtCore import QObject

from gui.worker import THREADS_PER_PURPOSE, Job, Worker


class Jobs(QObject):
    """None of these jobs has a checkpoint, so each goes on to its reply."""

    def __init__(self):
        super().__init__()
        self.worker, self.replies, self.gates, self.threads = Worker(self), [], {}, {}

    def submit(self, name, purpose="fit", **options):
        gate = self.gates[name] = threading.Event()
        entered = threading.Event()

        def work():
            self.threads[name] = threading.current_thread()
            entered.set()
            gate.wait(10)
            return name

        self.worker.submit(job := Job(purpose, work, self.replies.append, self.replies.append, **options))
        assert not job.started or entered.wait(10)
        return job

    def end(self, name):
        """Its reply is then on its way, but not yet delivered."""
        self.gates[name].set()
        self.threads[name].join(10)


@pytest.fixture
def jobs(qapp):
    yield (made := Jobs())
    made.worker.stop()
    for gate in made.gates.values():
        gate.set()


def test_a_reply_that_is_on_its_way_is_dropped_for_a_later_request(jobs, qapp):
    jobs.submit("old")
    jobs.end("old")
    jobs.submit("new")
    qapp.processEvents()
    assert jobs.replies == [] and not jobs.worker.idle
    jobs.end("new")
    qapp.processEvents()
    assert jobs.replies == ["new"] and jobs.worker.idle


def test_replaced_jobs_do_not_pile_up_or_hold_up_other_purposes(jobs, qapp, qtbot):
    for number in range(10):
        jobs.submit(number)
    jobs.submit("save", purpose="save")
    assert list(jobs.threads) == [*range(THREADS_PER_PURPOSE), "save"]
    jobs.end(0)
    jobs.gates[9].set()
    qtbot.waitUntil(lambda: jobs.replies == [9])
    assert len(jobs.threads) == THREADS_PER_PURPOSE + 2


def test_cancel_reaches_only_jobs_that_the_user_can_see(jobs, qapp):
    seen = jobs.submit("seen", label="Fitting", cancelled=lambda: jobs.replies.append("cancelled"))
    jobs.submit("unseen", purpose="autosave")
    jobs.worker.cancel()
    jobs.end("seen")
    jobs.end("unseen")
    qapp.processEvents()
    assert seen.token.cancelled and jobs.replies == ["cancelled", "unseen"]


def test_a_slow_job_waits_for_quick_ones(jobs, qapp):
    jobs.submit("quick")
    slow = jobs.submit("slow", purpose="ranks", slow=True)
    assert not slow.started
    jobs.end("quick")
    qapp.processEvents()
    assert slow.started
