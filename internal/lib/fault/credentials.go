package fault

import "github.com/pkg/errors"

type credentialsError struct{ error }

func (e credentialsError) Unwrap() error { return e.error }

// AboutCredentials marks an error as one of a config's credentials. A client is shared by
// configs, so it leaves naming the config and its Secret to the reconciler.
func AboutCredentials(err error) error {
	if err == nil {
		return nil
	}
	return credentialsError{err}
}

// IsAboutCredentials reports whether AboutCredentials marked an error in err's chain.
func IsAboutCredentials(err error) bool { return errors.As(err, new(credentialsError)) }
