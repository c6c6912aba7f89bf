// The upstream suite, unchanged. run.py builds it and gives it a cluster.
package conformance_test

import (
	"testing"

	upstream "sigs.k8s.io/gateway-api/conformance"
)

func TestConformance(t *testing.T) {
	upstream.RunConformance(t)
}
