// Package protocol is the few messages of Spark Connect that minisql uses.
//
// Apache's Go client keeps its own copy of the protocol private, and can neither stream
// a result, interrupt a job nor read its metrics.
package protocol

//go:generate protoc --go_out=. --go_opt=paths=source_relative minisql_spark.proto
