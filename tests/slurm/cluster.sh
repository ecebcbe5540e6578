# shellcheck shell=bash
# Sourced in new namespaces: a cluster of two nodes whose files all lie in one folder.

until_true() {
  local deadline=$((SECONDS + 120))
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      echo "Gave up waiting for: $*" >&2
      return 1
    fi
    sleep 0.1
  done
}

nodes_are_idle() { [[ $(sinfo --noheader --states=idle --format=%D) == 2 ]]; }

start_cluster() {
  local folder=$1
  hostname head
  ip link set lo up
  # With no address but 127.0.0.1, name look-up fails.
  ip address add 127.0.0.2/8 dev lo
  mkdir -p "$folder"/{state,n1,n2}
  head -c 1024 /dev/urandom >"$folder/key"
  chmod 400 "$folder/key"
  export SLURM_CONF=$folder/slurm.conf
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/linear
MaxArraySize=3
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=$folder/state
SlurmctldPidFile=$folder/head.pid
SlurmdSpoolDir=$folder/%n
SlurmdPidFile=$folder/%n.pid
NodeName=n1 NodeHostname=head NodeAddr=127.0.0.1 Port=7001 CPUs=1
NodeName=n2 NodeHostname=head NodeAddr=127.0.0.1 Port=7002 CPUs=1
PartitionName=all Nodes=n1,n2 Default=yes State=UP
END
  # With the plugin for cgroup v2, slurmd would ask systemd for a scope, and wait for it.
  echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"
  munged --foreground --force "--key-file=$folder/key" "--socket=$folder/munge" \
    "--pid-file=$folder/munge.pid" "--seed-file=$folder/seed" >"$folder/munge.log" 2>&1 &
  until_true munge --no-input "--socket=$folder/munge"
  slurmctld -D -c >"$folder/head.log" 2>&1 &
  for node in n1 n2; do slurmd -D -N "$node" >"$folder/$node.log" 2>&1 & done
  until_true nodes_are_idle && return
  # Where it should have worked, that is a failure.
  [[ $(stat --file-system --format=%T /sys/fs/cgroup) == cgroup2fs ]] || return 1
  exit 77
}
