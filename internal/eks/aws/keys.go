package aws

import (
	"cmp"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"gopkg.in/ini.v1"

	"github.com/providerappstack/provider-appstack/internal/lib/memo"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// Keys are AWS access keys.
type Keys struct {
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
}

// keyFile is what any form of credentials holds, in the field names of the JSON form.
type keyFile struct {
	Keys

	Expiration string
}

var (
	// shellPrefix is how sh, cmd, fish and PowerShell begin an assignment.
	shellPrefix = regexp.MustCompile(`(?i)^(export\s+|setx?\s+(-\w+\s+)*|\$env:)`)
	assignment  = regexp.MustCompile(`^[\w.-]+\s*[=:]`)
	// csvHeader captures the separator, which a spreadsheet may have changed. It may also
	// have added lines above the header.
	csvHeader = regexp.MustCompile(`(?im)^[ \t]*(?:[\w"][^=:\n]*)?access key id"? *([,;\t])`)
	keyText   = regexp.MustCompile(`^[!-~]*$`)
)

// A keySource is a file, by its digest, and a profile in it.
type keySource struct {
	file    [sha256.Size]byte
	profile string
}

// parsedFiles spares each reconcile from parsing its config's file again.
var parsedFiles = memo.New[keySource, keyFile](maxClients)

// ParseKeys reads access keys from a credentials file, lines of shell, the JSON
// that the AWS CLI prints, or the console's CSV. Its errors never quote the file.
func ParseKeys(file []byte, profile string, now time.Time) (Keys, error) {
	source := keySource{file: sha256.Sum256(file), profile: profile}
	found, err := parsedFiles.Try(source, func() (keyFile, error) { return parseKeyFile(file, profile) })
	if err != nil {
		return Keys{}, err
	}
	for _, key := range []*string{&found.AccessKeyID, &found.SecretAccessKey, &found.SessionToken} {
		*key = strings.TrimSpace(*key)
	}
	if err := found.check(now); err != nil {
		return Keys{}, err
	}
	return found.Keys, nil
}

// KeysExpire returns when the keys in a file end, or the zero time if it does not say.
func KeysExpire(file []byte, profile string) time.Time {
	found, _ := parseKeyFile(file, profile)
	expires, _ := time.Parse(time.RFC3339, found.Expiration)
	return expires
}

func parseKeyFile(file []byte, profile string) (keyFile, error) {
	content := strings.TrimSpace(text.Decode(file))
	switch header := csvHeader.FindStringSubmatchIndex(content); {
	case content == "":
		return keyFile{}, errors.New("it is empty; put an AWS credentials file there")
	case content[0] == '{':
		return parseJSON(content)
	case header != nil:
		return parseCSV(content[header[0]:], rune(content[header[2]]))
	default:
		return parseINI(text.Decode(file), profile)
	}
}

// ParseToken reads an OIDC token.
func ParseToken(file []byte) string { return strings.TrimSpace(text.Decode(file)) }

func (f keyFile) check(now time.Time) error {
	switch {
	case f.AccessKeyID == "":
		return errors.New("the access key ID is missing or empty; set aws_access_key_id (AccessKeyId in JSON)")
	case f.SecretAccessKey == "":
		return errors.New("the secret access key is missing or empty; set aws_secret_access_key (SecretAccessKey in JSON)")
	case !keyText.MatchString(f.AccessKeyID + f.SecretAccessKey + f.SessionToken):
		return errors.New("a key holds a space, a typographic quote or another character that AWS never issues; paste it again as plain text")
	}
	if expires, err := time.Parse(time.RFC3339, f.Expiration); err == nil && expires.Before(now) {
		return errors.New("these temporary credentials have expired; put new ones there, or use assumeRoleChain, which renews itself")
	}
	return nil
}

func parseJSON(content string) (keyFile, error) {
	var doc struct {
		keyFile

		Credentials *keyFile // aws sts assume-role
		AccessKey   *keyFile // aws iam create-access-key
	}
	if err := json.Unmarshal([]byte(content), &doc); err != nil {
		return keyFile{}, errors.Errorf("it starts like JSON but %s; use the output of aws configure export-credentials", text.JSONFault(content, err))
	}
	return *cmp.Or(doc.Credentials, doc.AccessKey, &doc.keyFile), nil
}

func parseCSV(content string, separator rune) (keyFile, error) {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma = separator
	rows, err := reader.ReadAll()
	rows = slices.DeleteFunc(rows, func(row []string) bool { return strings.TrimSpace(strings.Join(row, "")) == "" })
	if err != nil || len(rows) != 2 {
		return keyFile{}, errors.New("it starts like the console's CSV but is not a header and one row; use the file as it was downloaded")
	}
	row := map[string]string{}
	for i, column := range rows[0] {
		row[strings.ToLower(strings.TrimSpace(column))] = strings.TrimSpace(rows[1][i])
	}
	return keyFile{Keys: Keys{AccessKeyID: row["access key id"], SecretAccessKey: row["secret access key"]}}, nil
}

func parseINI(content, profile string) (keyFile, error) {
	content, err := asINI(content)
	if err != nil {
		return keyFile{}, err
	}
	doc, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, IgnoreContinuation: true, IgnoreInlineComment: true, PreserveSurroundedQuote: true}, []byte(content))
	if err != nil {
		// The library's error quotes the line.
		return keyFile{}, errors.New("it is not a valid credentials file; check its quotes and brackets")
	}
	section, err := chooseSection(doc, profile)
	if err != nil {
		return keyFile{}, err
	}
	value := func(name string) string { return unquote(section.KeysHash()[name]) }
	found := keyFile{
		Keys:       Keys{AccessKeyID: value("aws_access_key_id"), SecretAccessKey: value("aws_secret_access_key"), SessionToken: value("aws_session_token")},
		Expiration: value("aws_credential_expiration"),
	}
	if found.AccessKeyID != "" {
		return found, nil
	}
	for _, indirect := range []string{"credential_process", "role_arn", "sso_session", "sso_start_url"} {
		if hasKey(section, indirect) {
			return keyFile{}, errors.Errorf("the profile has no keys, and %s is never followed; put keys in it, and name roles in assumeRoleChain", indirect)
		}
	}
	return found, nil
}

// hasKey stands in for Section.HasKey, which searches a parent section for each dot in the name, in quadratic time.
func hasKey(section *ini.Section, name string) bool {
	return slices.Contains(section.KeyStrings(), name)
}

// asINI rewrites shell assignments as INI, and reports a bad line by its number.
func asINI(content string) (string, error) {
	lines := strings.Split(strings.NewReplacer(
		// echo without -e leaves these escapes, and no key holds a backslash.
		`\r\n`, "\n", `\n`, "\n",
		// The console's older rootkey.csv, despite its name, is two such lines.
		"AWSAccessKeyId=", "aws_access_key_id=", "AWSSecretKey=", "aws_secret_access_key=",
	).Replace(content), "\n")
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if prefix := shellPrefix.FindString(line); prefix != "" {
			line = strings.TrimSuffix(line[len(prefix):], ";")
			if strings.HasPrefix(line, `"`) { // cmd: set "NAME=value"
				line = strings.Trim(line, `"`)
			}
			if !assignment.MatchString(line) { // fish: set -gx NAME "value"
				line = strings.Replace(line, " ", "=", 1)
			}
		}
		if line != "" && !strings.ContainsAny(line[:1], "#;[") && !assignment.MatchString(line) {
			return "", errors.Errorf("line %d is not a [profile], a comment or name = value; correct or remove it", i+1)
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n"), nil
}

// unquote returns a value without its quotes and its comment.
func unquote(value string) string {
	if value != "" && strings.ContainsAny(value[:1], `"'`) {
		if quoted, _, closed := strings.Cut(value[1:], value[:1]); closed {
			return strings.TrimSpace(quoted)
		}
	}
	if comment := strings.IndexAny(value, "#;"); comment >= 0 {
		value = value[:comment]
	}
	return strings.TrimSpace(value)
}

func chooseSection(doc *ini.File, profile string) (*ini.Section, error) {
	wanted := cmp.Or(profile, "default")
	// Lines before any header count as the section DEFAULT.
	var named, withKeys []*ini.Section
	for _, section := range doc.Sections() {
		name := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(section.Name()), "profile "))
		hasKeys := hasKey(section, "aws_access_key_id")
		if hasKeys {
			withKeys = append(withKeys, section)
		}
		if len(section.Keys()) == 0 || !strings.EqualFold(name, wanted) {
			continue
		}
		if hasKeys && name == wanted {
			return section, nil
		}
		named = append(named, section)
	}
	for _, section := range named {
		if hasKey(section, "aws_access_key_id") {
			return section, nil
		}
	}
	switch {
	case len(named) > 0:
		return named[len(named)-1], nil
	case profile == "" && len(withKeys) == 1:
		return withKeys[0], nil
	case len(withKeys) == 0:
		return nil, errors.New("it holds no aws_access_key_id; put an AWS credentials file there")
	default:
		return nil, errors.Errorf("it has no profile %q; set credentials.profile to one of its sections", wanted)
	}
}
