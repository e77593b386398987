package cli

// FabricCmd groups the commands for those who come from Hyperledger Fabric.
type FabricCmd struct {
	MSP    MSPCmd          `cmd:"" name:"msp" help:"Say whose certificates the Fabric Gateway accepts."`
	Import FabricImportCmd `cmd:"" help:"Give chaincodes the state in a peer's snapshot."`
}
