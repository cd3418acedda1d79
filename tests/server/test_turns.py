import threading
import time

from edgestt.server.turns import Turns


class Command:
    pass


def waiting_file(turns, name, order):
    """It has asked for its turn by the time that this returns."""

    def work():
        with turns.turn():
            order.append(name)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    time.sleep(0.2)
    return thread


def test_a_file_waits_for_a_live_command_even_one_that_is_only_dropped():
    turns, order, first, second = Turns(), [], Command(), Command()
    turns.follow(first, is_spoken=True)
    turns.follow(second, is_spoken=True)
    file = waiting_file(turns, "file", order)
    turns.follow(first, is_spoken=False)
    file.join(0.3)
    assert order == []
    del second
    file.join(30)
    assert order == ["file"]


def test_a_long_file_gives_way_to_a_new_one():
    turns, order = Turns(), []
    with turns.turn() as give_way:
        waiting_file(turns, "new", order)
        give_way(600)
        order.append("long")
    assert order == ["new", "long"]
