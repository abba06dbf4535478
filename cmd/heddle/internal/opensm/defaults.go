package opensm

import (
	"path"
	"slices"
	"strings"
)

const (
	// DefaultCacheDir is where OpenSM keeps guid2lid.
	DefaultCacheDir = "/var/cache/opensm"

	defaultFolder = "/etc/opensm/"
)

// isDefaultPath allows for the folders that distributions build OpenSM with.
func isDefaultPath(value, upstream string) bool {
	folder, name := path.Split(value)
	return name == path.Base(upstream) && slices.Contains([]string{defaultFolder, "/etc/rdma/", "/etc/ofed/", "/usr/local/etc/opensm/"}, folder)
}

func isPerLevel(key string) bool {
	return strings.HasPrefix(key, "cc_ca_cong_setting_ccti_") || key == "cc_ca_cong_setting_trigger_threshold"
}

// defaults returns the value of each key of OpenSM 3.3 when no file sets it.
func defaults() map[string]string {
	values := map[string]string{}
	for value, keys := range map[string]string{
		"FALSE": `allow_both_pkeys avoid_throttled_links babbling_port_policy congestion_control connect_roots consolidate_ipv6_snm_req
			daemon disable_multicast do_mesh_analysis drop_event_subscriptions enable_quirks force_heavy_sweep force_log_flush
			guid_routing_order_no_scatter honor_guid2lid_file ignore_other_sm lmc_esp0 no_clients_rereg no_partition_enforcement
			nue_include_switches perfmgr perfmgr_ignore_cas perfmgr_xmit_wait_log port_profile_switch_nodes port_shifting qos
			quasi_ftree_indexing reassign_lids sa_db_dump single_thread sm_inactive suppress_sl2vl_mad_status_errors
			use_optimized_slvl use_original_extended_sa_rates_only use_ucast_cache`,
		"TRUE": `accum_log_file exit_on_fatal fsync_high_avail_files ipoib_mcgroup_creation_validation keep_pkey_indexes m_key_lookup
			mcgroup_join_validation perfmgr_log_errors perfmgr_query_cpi perfmgr_redir perfmgr_rm_nodes sweep_on_trap use_mfttop`,
		unset: `cc_cct cn_guid_file dimn_ports_file event_db_dump_file event_plugin_name event_plugin_options guid_routing_order_file
			hop_weights_file ids_guid_file io_guid_file lfts_file lid_matrix_dump_file log_prefix node_name_map_name
			port_prof_ignore_file port_search_ordering_file root_guid_file routing_engine sa_db_file`,
		"0": `cc_ca_cong_setting_control_map cc_ca_cong_setting_port_control cc_key cc_sw_cong_setting_control_map
			cc_sw_cong_setting_credit_mask cc_sw_cong_setting_credit_starvation_threshold cc_sw_cong_setting_marking_rate
			cc_sw_cong_setting_packet_size cc_sw_cong_setting_threshold cc_sw_cong_setting_victim_mask guid lash_start_vl lmc
			log_max_size m_key m_key_lease_period m_key_protection_level max_reverse_hops scatter_ports sm_assigned_guid
			sm_priority sm_sl`,
		"0 0": "cc_ca_cong_setting_ccti_increase cc_ca_cong_setting_ccti_min cc_ca_cong_setting_ccti_timer cc_ca_cong_setting_trigger_threshold",
		"0:0": "cc_sw_cong_setting_credit_starvation_return_delay",

		"1":      "fdr10 nue_max_num_vls sa_key sm_key",
		"3":      "log_flags transaction_retries",
		"4":      "max_wire_smps max_wire_smps2 polling_retry_number",
		"5":      "max_op_vls",
		"7":      "leaf_vl_stall_count vl_stall_count",
		"8":      "local_phy_errors_threshold overrun_errors_threshold",
		"10":     "sweep_interval",
		"15":     "force_link_speed",
		"16":     "leaf_head_of_queue_lifetime",
		"18":     "head_of_queue_lifetime packet_life_time subnet_timeout",
		"31":     "force_link_speed_ext",
		"63":     "max_rate_enum",
		"180":    "perfmgr_sweep_time_s",
		"200":    "transaction_timeout",
		"255":    "force_link_width",
		"500":    "cc_max_outstanding_mads long_transaction_timeout perfmgr_max_outstanding_queries",
		"10000":  "console_port max_msg_fifo_timeout sminfo_polling_timeout",
		"65535":  "perfmgr_xmit_wait_threshold",
		"600000": "max_smps_timeout",

		"0xfe80000000000000":  "subnet_prefix",
		"both":                "part_enforce",
		"off":                 "console",
		"/var/log/":           "dump_files_dir",
		"/var/log/opensm.log": "log_file",

		defaultFolder + "partitions.conf":         "partition_config_file",
		defaultFolder + "per-module-logging.conf": "per_module_logging_file",
		defaultFolder + "prefix-routes.conf":      "prefix_routes_file",
		defaultFolder + "qos-policy.conf":         "qos_policy_file",
		defaultFolder + "torus-2QoS.conf":         "torus_config",
	} {
		for key := range strings.FieldsSeq(keys) {
			values[key] = value
		}
	}
	for _, ports := range []string{"qos_", "qos_ca_", "qos_sw0_", "qos_swe_", "qos_rtr_"} {
		values[ports+"max_vls"], values[ports+"high_limit"] = "0", "-1"
		values[ports+"vlarb_high"], values[ports+"vlarb_low"], values[ports+"sl2vl"] = unset, unset, unset
	}
	return values
}

// protection says what is lost without a setting that guards the fabric and has no
// equivalent, or nothing for any other key. All are NVIDIA's.
func protection(key string) string {
	return map[string]string{
		"m_key_per_port":              "Heddle has one M_Key for all ports, and could not reach ports that each hold their own",
		"allowed_sm_guids":            "Heddle holds an election with any manager that has its SM_Key",
		"sa_enhanced_trust_model":     "Heddle's subnet administrator has no such limits on untrusted hosts",
		"service_name2key_map_file":   "Heddle does not check the keys of services",
		"cc_key_enable":               "Heddle has one CC_Key for all ports, and could not configure ports that each hold their own",
		"vs_key_enable":               "Heddle does not set vendor-specific keys",
		"n2n_key_enable":              "Heddle does not set node-to-node keys",
		"tenants_policy_enabled":      "Heddle has no tenant policy beyond partitions",
		"router_policy_enabled":       "Heddle has no policy for routers",
		"enhanced_qos_policy_file":    "Heddle sets no rate limits",
		"topo_config_enabled":         "Heddle admits nodes that the topology file does not list",
		"held_back_sw_file":           "Heddle would route through those switches, unless they are drained",
		"hm_ports_health_policy_file": "Heddle would use those ports, unless they are drained",
	}[key]
}

func isProtection(key string) bool { return protection(key) != "" }

func isSecret(key string) bool { return strings.HasSuffix(key, "key") || key == "key_mgr_seed" }
