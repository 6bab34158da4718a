package rotation

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	recordVersion = 1
	// maxSerial keeps an edited serial from overflowing when the next is counted.
	maxSerial = 1 << 30
)

// A Record is written with a Secret's data. Its JSON is a stored format.
type Record struct {
	Version int `json:"v"`
	// Published is the ID of the credential in the Secret.
	Published  string    `json:"published"`
	Serial     int       `json:"serial"`
	SwitchedAt time.Time `json:"switchedAt"`
	// Inputs stands in for the stamp of a credential that was adopted without one.
	Inputs string `json:"inputs,omitempty"`
	// Rotate and Revoke are the last requests that were carried out.
	Rotate string `json:"rotate,omitempty"`
	Revoke string `json:"revoke,omitempty"`
	// Revocations is empty if Revoke is the only value of its annotation that was carried out.
	Revocations History   `json:"revocations,omitempty"`
	Retired     []Retired `json:"retired,omitempty"`

	// PublishedAt is when the Secret got its present value, if that is later than SwitchedAt.
	PublishedAt time.Time `json:"publishedAt,omitzero"`
	// FormerExpiry is the end of the credential before this one, if that had one.
	FormerExpiry time.Time `json:"formerExpiry,omitzero"`
	// Scheduled says that only the schedule called for the switch. It is set only with windows.
	Scheduled bool `json:"scheduled,omitempty"`

	// Key is the HMAC key for the digests of the Secret's credentials.
	Key string `json:"key"`
	// Fingerprint and Former are digests of the secret in this credential and in the
	// one before. The planner only moves the first to the second at a switch.
	Fingerprint string `json:"fingerprint,omitempty"`
	Former      string `json:"former,omitempty"`
}

// A Retired credential has been replaced, and is revoked when its overlap ends.
type Retired struct {
	ID    string    `json:"id"`
	Since time.Time `json:"since"`
	// AtOnce waives the overlap.
	AtOnce bool `json:"atOnce,omitempty"`
}

// Until returns when the credential is to be revoked.
func (r Retired) Until(overlap time.Duration) time.Time {
	if r.AtOnce {
		return r.Since
	}
	return r.Since.Add(overlap)
}

// ParseRecord reports false for text that is no record.
func ParseRecord(text string) (Record, bool) {
	var r Record
	if err := json.Unmarshal([]byte(text), &r); err != nil || r.Version != recordVersion || r.Published == "" || r.Serial > maxSerial || !r.Revocations.Valid() {
		return Record{}, false
	}
	return r, true
}

func (r Record) String() string {
	r.Version = recordVersion
	encoded, _ := json.Marshal(r) //nolint:errchkjson // Fails only for a year past 9999.
	return string(encoded)
}

// InSecretSince returns the time before which a pod began with another credential.
func (r Record) InSecretSince() time.Time {
	if r.PublishedAt.IsZero() {
		return r.SwitchedAt
	}
	return r.PublishedAt
}

// IDs returns the credentials that the record names.
func (r Record) IDs() []string {
	var ids []string
	if r.Published != "" {
		ids = append(ids, r.Published)
	}
	for _, retired := range r.Retired {
		ids = append(ids, retired.ID)
	}
	return ids
}

// Stamp returns a stamp for the published credential, which is for one that has none.
func (r Record) Stamp() Stamp {
	return Stamp{Serial: max(r.Serial, 1), Inputs: r.Inputs, Rotate: digest(r.Rotate), Revoke: r.history(), Key: r.Key}
}

func (r Record) history() History { return cmp.Or(r.Revocations, History(digest(r.Revoke))) }

func (r Record) retired(id string) (Retired, bool) {
	if i := slices.IndexFunc(r.Retired, func(r Retired) bool { return r.ID == id }); i >= 0 {
		return r.Retired[i], true
	}
	return Retired{}, false
}

// A Stamp is stored in the external system with a credential, and says what it was issued for.
// So a lost record costs no rotation, and repeats no revocation.
type Stamp struct {
	// Serial counts a resource's credentials from 1, and gives each its name.
	Serial int
	// Inputs, Revision and Rotate are digests of what was wanted. A search key that needs
	// no escalate has its namespace as the Revision.
	Inputs, Revision, Rotate string
	Revoke                   History
	// Key is copied from one credential to the next. It is empty without a stamp.
	Key string
	// Attempt is optional. It is random, and tells apart two tries to issue the same serial.
	Attempt string
	// IssuedAt is optional. It is the provider's time in Unix milliseconds, since another system's clock may be behind.
	IssuedAt int64
}

// ParseStamp gives a credential that has no valid stamp the serial 1.
func ParseStamp(text string) Stamp {
	parts := strings.Split(text, ".")
	serial, err := strconv.Atoi(parts[0])
	if err != nil || serial < 1 || serial > maxSerial || len(parts) < 6 {
		return Stamp{Serial: 1}
	}
	s := Stamp{Serial: serial, Inputs: parts[1], Revision: parts[2], Rotate: parts[3], Revoke: History(parts[4]), Key: parts[5]}
	if len(parts) > 6 {
		s.Attempt = parts[6]
	}
	if len(parts) > 7 {
		s.IssuedAt = parseMillis(parts[7])
	}
	return s
}

// parseMillis returns zero for text that is no time of this century or the next.
func parseMillis(text string) int64 {
	const bits = 43
	millis, err := strconv.ParseUint(text, 10, bits)
	if err != nil {
		return 0
	}
	return int64(millis)
}

// String is a stored format.
func (s Stamp) String() string {
	parts := []string{strconv.Itoa(s.Serial), s.Inputs, s.Revision, s.Rotate, string(s.Revoke), s.Key}
	if s.Attempt != "" || s.IssuedAt != 0 {
		parts = append(parts, s.Attempt)
	}
	if s.IssuedAt != 0 {
		parts = append(parts, strconv.FormatInt(s.IssuedAt, 10))
	}
	return strings.Join(parts, ".")
}
