package association

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

// annotationSealed is a stored format. A cluster shows a credential only once, and a template may
// publish it in any form. So its Secret keeps a copy here, from which the provider tests it and
// renders it again. The copy is encrypted with the Secret's data, because tools that hide data show annotations.
const annotationSealed = v1alpha1.Group + "/sealed-credential"

// seal encrypts v with a Secret's data. The same inputs give the same text, so that the Secret
// is not written again. That is safe, because data with another credential gives another key.
func seal(v value, data map[string][]byte) string {
	aead := cipherOf(data)
	plain := canonical(v)
	digest := sha256.Sum256(append(canonical(data), plain...))
	nonce := digest[:aead.NonceSize():aead.NonceSize()]
	return base64.StdEncoding.EncodeToString(aead.Seal(nonce, nonce, plain, nil))
}

// unseal undoes seal. It returns nil if the text or the data has been edited.
func unseal(text string, data map[string][]byte) value {
	aead := cipherOf(data)
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(sealed) < aead.NonceSize() {
		return nil
	}
	plain, err := aead.Open(nil, sealed[:aead.NonceSize()], sealed[aead.NonceSize():], nil)
	var v value
	if err != nil || json.Unmarshal(plain, &v) != nil {
		return nil
	}
	return v
}

func cipherOf(data map[string][]byte) cipher.AEAD {
	// The prefix keeps the key apart from the checksums of Secrets that other tools publish.
	key := sha256.Sum256(append([]byte(annotationSealed), canonical(data)...))
	// Neither fails with a key of this size.
	block, _ := aes.NewCipher(key[:])
	aead, _ := cipher.NewGCM(block)
	return aead
}
