from tests.receivers import receiving
from tests.stack import Stack, wait_until

END_LEASES = "Destination.objects.update(leased_until='2000-01-01T00:00Z')"


def test_an_alert_outlives_a_worker_killed_while_sending_it(tmp_path):
    with receiving() as receiver, Stack(tmp_path / "data", WORKERS="quick") as site:
        destination = site.api.post("destinations/", json={"name": "Desk", "url": f"{receiver.url}/slow"}).json()
        delivery = site.api.post(f"destinations/{destination['id']}/test/").json()
        wait_until(lambda: receiver.received)
        [worker] = site.children("quick")
        worker.kill()
        receiver.released.set()
        site.query(END_LEASES)  # spares the test the 15 s that a lease lasts
        site.wait_for(f"deliveries/{delivery['id']}/", status="delivered")
    assert [each.headers["webhook-id"] for each in receiver.received] == [delivery["message_id"]] * 2
