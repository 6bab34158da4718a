package association

import (
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// layOut returns the Secret for some default keys.
func (i *issuer) layOut(defaults map[string][]byte) (secret.Content, error) {
	template, err := i.template()
	if err != nil {
		return secret.Content{}, err
	}
	return operator.LayOut(template, defaults)
}

func (i *issuer) checkTemplate() error {
	template, err := i.template()
	if template == nil || !operator.IsIssued(i.want.Type) {
		return err
	}
	connection, err := i.target.Connection()
	if err != nil {
		return err
	}
	return operator.CheckTemplate(template, i.want.Type, i.defaultKeys(connection, nil))
}
