package secret

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// Checksum changes with a Secret's data. It is keyed with the record, if there is one, so that
// a reader of the status cannot test guesses of a credential against it. It is a stored format.
func Checksum(s *corev1.Secret) string {
	data, _ := json.Marshal(s.Data) //nolint:errchkjson // Bytes always encode.
	mac := hmac.New(sha256.New, []byte(s.Annotations[annotationRecord]))
	mac.Write(data)
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
