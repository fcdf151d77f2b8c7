"""What stands between the network and Django: routing by path and protocol, and the guards."""
