"""Settings of DRF and its schema. Plain data, since the site's settings import it."""

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "analysis.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": [
        "analysis.api.parsers.ShallowJSONParser",
        "rest_framework.parsers.FormParser",
        "analysis.api.parsers.FormWithFoldersParser",
    ],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "analysis.api.negotiation.FirstRenderer",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "analysis.api.paging.KeysetPagination",
    "DEFAULT_SCHEMA_CLASS": "analysis.api.schema.Schema",
    "EXCEPTION_HANDLER": "analysis.api.errors.handle",
    "PAGE_SIZE": 100,
    "URL_FORMAT_OVERRIDE": None,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Oddframe",
    "DESCRIPTION": "Finds the unusual moments in fixed-camera video. Send `Authorization: Bearer TOKEN`.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "analysis.api.upload_schema.add_uploads",
        "analysis.api.summaries.add_summaries",
    ],
    "ENUM_NAME_OVERRIDES": {
        "CameraStatus": "analysis.models.Camera.Status",
        "ClipStatus": "analysis.models.Clip.Status",
        "JobStatus": "analysis.models.Job.Status",
        "JobKind": "analysis.models.Job.Kind",
        "DestinationKind": "analysis.models.Destination.Kind",
        "DeliveryStatus": "analysis.models.Delivery.Status",
    },
}
