"""What routes of any kind have outside their spec."""

from datetime import UTC, datetime

from pygress.objects.fields import Fields, Malformed, Stranger

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
METADATA_FIELDS = (
    *("name", "namespace", "annotations", "labels", "creationTimestamp", "uid", "resourceVersion"),
    *("generation", "managedFields", "ownerReferences", "finalizers", "generateName", "selfLink"),
    *("deletionTimestamp", "deletionGracePeriodSeconds", "clusterName"),
)


def annotations_of(metadata: Fields) -> dict[str, str]:
    annotations = metadata.text_map("annotations")
    annotations.pop(_LAST_APPLIED, None)
    return annotations


def unknown_outside_spec(document: Fields) -> list[Stranger]:
    unknown = document.strangers("apiVersion", "kind", "metadata", "spec", "status")
    return unknown + document.child("metadata").strangers(*METADATA_FIELDS)


def creation_time(metadata: Fields) -> float | None:
    value = metadata.raw.get("creationTimestamp")
    if not value:
        return None
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        raise Malformed((*metadata.path, "creationTimestamp"), "must be an RFC 3339 time") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
