package trace

import "errors"

// Check says why jobs cannot be watched on this system, as a clause for users, or returns nil.
func Check() error { return errors.New("only audit can watch a job") }
