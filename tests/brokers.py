"""Mosquitto on loopback, with a client that hears everything."""

import getpass
import subprocess
import threading
from contextlib import contextmanager

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.programs import program
from tests.servers import PASSWORD, listens, running
from tests.stack import free_port, wait_until


class Broker:
    def __init__(self):
        self.port = free_port()
        self.url = f"mqtt://home:{PASSWORD}@127.0.0.1:{self.port}"

    @contextmanager
    def listening(self):
        """Gives a function for the (topic, payload) heard since it was last called, at first those retained."""
        heard, caught_up, client = [], threading.Event(), Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _client, _data, each: (
            caught_up.set() if each.topic == "mark" else heard.append((each.topic, each.payload))
        )

        def news():
            caught_up.clear()
            client.publish("mark", "1")
            assert caught_up.wait(60)
            return [heard.pop(0) for _ in range(len(heard))]

        client.username_pw_set("home", PASSWORD)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            wait_until(client.is_connected, pause=0.01)
            client.subscribe("#")
            yield news
        finally:
            client.disconnect()
            client.loop_stop()


@contextmanager
def mosquitto(folder):
    broker, passwords = Broker(), folder / "passwords"
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", passwords, "home", PASSWORD], check=True)
    settings = f"listener {broker.port} 127.0.0.1\npassword_file {passwords}\nuser {getpass.getuser()}\n"
    (folder / "mosquitto.conf").write_text(settings)
    with running([program("mosquitto"), "-c", "mosquitto.conf"], folder / "mosquitto.log"):
        wait_until(lambda: listens(broker.port), what="Mosquitto", pause=0.01)
        yield broker
