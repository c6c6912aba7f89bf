"""An HTTPS server for the AdmissionReviews that a Kubernetes API server sends to a webhook."""

from pygress.kube.reviews.certificate import CertificateError
from pygress.kube.reviews.review import AdmissionVerdict, Handler, Review
from pygress.kube.reviews.server import serve_reviews

__all__ = ["AdmissionVerdict", "CertificateError", "Handler", "Review", "serve_reviews"]
