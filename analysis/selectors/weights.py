"""What waits for the appearance model."""

from analysis.models import Camera, Clip


def weights_are_awaited() -> bool:
    cameras = Camera.objects.filter(renewal=Camera.Renewal.WITH_WEIGHTS)
    return cameras.exists() or Clip.objects.filter(search_state=Clip.SearchState.PLAIN).exists()
