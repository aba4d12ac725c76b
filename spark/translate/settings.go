package translate

const optimizer = "org.apache.spark.sql.catalyst.optimizer."

// Settings returns what a Spark session must be told, whatever its server's defaults are.
func Settings() map[string]string {
	return map[string]string{
		// Our meaning.
		"spark.sql.ansi.enabled":                         "true",
		"spark.sql.ansi.enforceReservedKeywords":         "false",
		"spark.sql.decimalOperations.allowPrecisionLoss": "false",
		"spark.sql.session.timeZone":                     "UTC",
		"spark.sql.timestampType":                        "TIMESTAMP_LTZ",
		"spark.sql.files.ignoreCorruptFiles":             "false",
		"spark.sql.files.ignoreMissingFiles":             "false",
		"spark.sql.execution.arrow.useLargeVarTypes":     "false",

		// A name is only a name: never a variable, nor the path of a file.
		"spark.sql.variable.substitute": "false",
		"spark.sql.runSQLOnFiles":       "false",

		// Our join order and strategies.
		"spark.sql.autoBroadcastJoinThreshold":          "-1",
		"spark.sql.adaptive.autoBroadcastJoinThreshold": "-1",
		"spark.sql.cbo.joinReorder.enabled":             "false",
		"spark.sql.optimizer.disableHints":              "false",
		"spark.sql.requireAllClusterKeysForCoPartition": "false",
		"spark.sql.optimizer.excludedRules": optimizer + "ReorderJoin," +
			optimizer + "PushDownLeftSemiAntiJoin," + optimizer + "PushLeftSemiLeftAntiThroughJoin",

		// Nothing may move unreported. Spark's metrics leave out the subqueries that make its
		// Bloom filters, and the finished stages that it drops on finding an input empty.
		"spark.sql.optimizer.runtime.bloomFilter.enabled": "false",
		"spark.sql.adaptive.optimizer.excludedRules":      "org.apache.spark.sql.execution.adaptive.AQEPropagateEmptyRelation",

		// Spark would set aside room for all of a huge LIMIT in every task.
		"spark.sql.execution.topKSortFallbackThreshold": "100000",
	}
}
