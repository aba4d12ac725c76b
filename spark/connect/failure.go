package connect

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Failure is an error that Spark reported for an operation.
type Failure struct {
	// Condition is Spark's name for the kind of error, such as DIVIDE_BY_ZERO, if it gave one.
	Condition string
	Message   string
}

// ownWords says what the embedded engine would, where Spark's advice is about SQL that the user never wrote.
var ownWords = map[string]string{
	"DIVIDE_BY_ZERO":             "division by zero",
	"REMAINDER_BY_ZERO":          "division by zero",
	"ARITHMETIC_OVERFLOW":        outOfRange,
	"BINARY_ARITHMETIC_OVERFLOW": outOfRange,
	"CAST_OVERFLOW":              outOfRange,
	"DATETIME_OVERFLOW":          outOfRange,
	"NUMERIC_VALUE_OUT_OF_RANGE": outOfRange,
}

const outOfRange = "a value is out of range for its type (Spark: {cause})"

func (f *Failure) Error() string {
	if words, ok := ownWords[f.Condition]; ok {
		cause, _, _ := strings.Cut(f.Message, ". ")
		return strings.ReplaceAll(words, "{cause}", strings.TrimSuffix(cause, "."))
	}
	if f.Condition == "USER_RAISED_EXCEPTION" {
		return f.Message
	}
	return "Spark: " + f.Message
}

var conditionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\[([A-Z_]{5,})(?:\.[A-Z_]+)?\] (.*?)(?: Use .try_| SQLSTATE|$)`)
})

// failureOf leaves out the stack traces and plans that follow a message.
func failureOf(text string) *Failure {
	f := &Failure{Message: text}
	if match := conditionPattern().FindStringSubmatch(text); match != nil {
		f.Condition, f.Message = match[1], match[2]
	}
	f.Message, _, _ = strings.Cut(strings.TrimSpace(f.Message), "\n")
	return f
}

// explain turns gRPC's error into one for users, and notes whether the session is lost.
func (s *Session) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return endOf(ctx)
	}
	text := s.address.hideToken(status.Convert(err).Message())
	switch status.Code(err) {
	case codes.Unavailable, codes.Canceled:
		return s.lose(text)
	case codes.DeadlineExceeded:
		return s.lose(fmt.Sprint("no answer in ", patience))
	case codes.Unimplemented:
		return s.lose("it is not a Spark Connect server: " + text)
	case codes.Unauthenticated, codes.PermissionDenied:
		return fmt.Errorf("the server at %s refused access, so check the token: %s", s.address, text)
	}
	failure := failureOf(text)
	switch failure.Condition {
	case "INVALID_HANDLE":
		return s.lose("it has restarted, or has expired the session")
	case "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND":
		return s.lose("an executor that held an uploaded table is gone")
	}
	return failure
}

// endOf returns why the watch ended an operation, or else the context's own error.
func endOf(ctx context.Context) error {
	if lost, ok := errors.AsType[*lostError](context.Cause(ctx)); ok {
		return lost
	}
	return ctx.Err()
}

type lostError struct{ message string }

func (e *lostError) Error() string { return e.message }

func (s *Session) lose(reason string) error {
	s.lost.Store(true)
	if s.serverID == "" {
		return &lostError{fmt.Sprintf("cannot reach Spark at %s: %s", s.address, reason)}
	}
	return &lostError{fmt.Sprintf("lost Spark at %s: %s; the next statement will connect again", s.address, reason)}
}
