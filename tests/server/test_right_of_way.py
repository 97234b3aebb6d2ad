import threading

from harkback_server.right_of_way import give_way, right_of_way


def test_work_in_tiny_steps_gets_done_under_a_request_that_never_ends():
    def work():
        for _ in range(2000):  # 100 s, if each step waited
            give_way()

    worker = threading.Thread(target=work, daemon=True)
    with right_of_way():
        worker.start()
        worker.join(30)

        assert not worker.is_alive()
