package aws

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/lib/text/texttest"
)

const id, secret, token = "AKIAEXAMPLE", "wJal/r+XUtnFEMI=", "IQoJ/b3+JpZ2lu=="

var (
	now  = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	fill = strings.NewReplacer("ID_", id, "SECRET_VALUE", secret, "TOKEN_VALUE", token).Replace
)

// saved adds an indented copy to texttest.Saved, which leaves it out because it would change other formats.
func saved(file string) map[string]string {
	all := texttest.Saved(file)
	all["Indented"] = "\n  " + strings.ReplaceAll(file, "\n", " \n\t")
	return all
}

func TestParseKeys(t *testing.T) {
	const pair = "aws_access_key_id = ID_\naws_secret_access_key = SECRET_VALUE"
	const other = "aws_access_key_id = other\naws_secret_access_key = other\n"
	cases := map[string]struct{ file, profile string }{
		"INI":                {file: "[default]\n" + pair + "\naws_session_token=TOKEN_VALUE\nregion = eu-west-1"},
		"NoHeader":           {file: pair},
		"OnlyOneProfile":     {file: "[dev]\n" + pair},
		"ConfigFile":         {file: "[profile dev]\n" + other + "[profile default]\n" + pair},
		"NamedProfile":       {file: "[default]\n" + other + "[dev]\n" + pair, profile: "dev"},
		"OtherCase":          {file: "[dev]\n" + other + "[Default]\nAWS_Access_Key_Id = ID_\nAWS_Secret_Access_Key = SECRET_VALUE"},
		"QuotesComments":     {file: "; mine\naws_access_key_id = 'ID_' # old\naws_secret_access_key = \"SECRET_VALUE\"\naws_session_token = TOKEN_VALUE # expires"},
		"EchoedNewlines":     {file: `[default]\naws_access_key_id = ID_\naws_secret_access_key = SECRET_VALUE\n`},
		"Env":                {file: "AWS_ACCESS_KEY_ID=ID_\nAWS_SECRET_ACCESS_KEY=SECRET_VALUE\nAWS_SESSION_TOKEN=TOKEN_VALUE\nAWS_CREDENTIAL_EXPIRATION=2031-01-01T00:00:00+00:00"},
		"Export":             {file: "export AWS_ACCESS_KEY_ID=\"ID_\"\nexport AWS_SECRET_ACCESS_KEY=SECRET_VALUE"},
		"PowerShell":         {file: "$Env:AWS_ACCESS_KEY_ID=\"ID_\"\n$Env:AWS_SECRET_ACCESS_KEY = \"SECRET_VALUE\";"},
		"Cmd":                {file: "SET AWS_ACCESS_KEY_ID=ID_\nset \"AWS_SECRET_ACCESS_KEY=SECRET_VALUE\""},
		"Fish":               {file: "set -gx AWS_ACCESS_KEY_ID \"ID_\"\nset -gx AWS_SECRET_ACCESS_KEY \"SECRET_VALUE\""},
		"JSON":               {file: "{\n\"Version\": 1, \"AccessKeyId\": \"ID_\", \"SecretAccessKey\": \"SECRET_VALUE\", \"SessionToken\": \"TOKEN_VALUE\"\n}"},
		"AssumeRole":         {file: `{"Credentials": {"AccessKeyId": "ID_", "SecretAccessKey": "SECRET_VALUE", "SessionToken": "TOKEN_VALUE"}}`},
		"CreateAccessKey":    {file: `{"AccessKey": {"UserName": "u", "AccessKeyId": "ID_", "SecretAccessKey": "SECRET_VALUE"}}`},
		"SpreadsheetCSV":     {file: "User name;\"Access key ID\";Secret access key\n;;\nu;ID_;SECRET_VALUE"},
		"CommentLikeAHeader": {file: "; Access key ID, from the console\n" + pair},
		"LinesAboveCSV":      {file: "sep=;\nMy keys;\nAccess key ID;Secret access key\nID_;SECRET_VALUE"},
		"RootKeyCSV":         {file: "AWSAccessKeyId=ID_\nAWSSecretKey=SECRET_VALUE"},
		"SpacesInJSON":       {file: `{"AccessKeyId": " ID_", "SecretAccessKey": "SECRET_VALUE\n"}`},
		"ConsoleCSV":         {file: "Access key ID,Secret access key\nID_,SECRET_VALUE"},
	}
	for name, tc := range cases {
		want := Keys{AccessKeyID: id, SecretAccessKey: secret}
		if strings.Contains(tc.file, "TOKEN_VALUE") {
			want.SessionToken = token
		}
		for way, file := range saved(fill(tc.file)) {
			t.Run(name+"/"+way, func(t *testing.T) {
				got, err := ParseKeys([]byte(file), tc.profile, now)
				if diff := cmp.Diff(want, got); diff != "" || err != nil {
					t.Errorf("error %v; keys (-want +got):\n%s", err, diff)
				}
			})
		}
	}
}

func TestParseKeysErrorsQuoteNoSecret(t *testing.T) {
	const pair = "aws_access_key_id = ID_\naws_secret_access_key = SECRET_VALUE\n"
	cases := map[string]struct{ file, profile, want string }{
		"Empty":          {want: "it is empty"},
		"BareSecret":     {file: "[default]\nSECRET_VALUE", want: "is not a [profile], a comment or name = value"},
		"NoSecret":       {file: "aws_access_key_id = ID_\naws_secret_access_key =", want: "the secret access key is missing"},
		"NoID":           {file: "aws_secret_access_key = SECRET_VALUE", want: "the access key ID is missing"},
		"SmartQuotes":    {file: "aws_access_key_id = ID_\naws_secret_access_key = “SECRET_VALUE”", want: "typographic quote"},
		"OpenBracket":    {file: "[SECRET_VALUE\n" + pair, want: "quotes and brackets"},
		"TwoProfiles":    {file: "[a]\n" + pair + "[b]\n" + pair, want: "set credentials.profile"},
		"MissingProfile": {file: "[default]\n" + pair, profile: "dev", want: `no profile "dev"`},
		"Process":        {file: "[default]\ncredential_process = echo SECRET_VALUE", want: "credential_process is never followed"},
		"BrokenJSON":     {file: `{"SecretAccessKey": SECRET_VALUE}`, want: "starts like JSON"},
		"Expired":        {file: `{"AccessKeyId": "ID_", "SecretAccessKey": "SECRET_VALUE", "Expiration": "2029-12-31T23:59:59Z"}`, want: "have expired"},
	}
	for name, tc := range cases {
		for way, file := range saved(fill(tc.file)) {
			t.Run(name+"/"+way, func(t *testing.T) {
				_, err := ParseKeys([]byte(file), tc.profile, now)
				if got := fmt.Sprint(err); !strings.Contains(got, tc.want) || strings.Contains(got, secret[:8]) {
					t.Errorf("want an error that says %q and holds no secret, got %v", tc.want, err)
				}
			})
		}
	}
}
