import type { Service } from '../../protocol/service.ts';

interface ServiceRequest {
  home: string;
  /** Tells the services of several homes apart. Empty for the default home. */
  suffix: string;
  /** The daemon's command line. */
  command: string[];
  environment: [name: string, value: string][];
  /** Reads a file that ships with the package. */
  template(path: string): string;
}

export interface ServicePlan extends Pick<Service, 'name' | 'socketActivated' | 'start'> {
  files: { path: string; text: string }[];
}

/** One service manager: its files, and its command lines. Nothing here acts. */
export interface ServiceManager {
  plan(request: ServiceRequest): ServicePlan;
  /** Succeeds if the manager runs for this user. */
  probe: string[];
  /** After the files are written. */
  load(service: Service): string[][];
  /** Before the files are deleted or replaced. */
  unload(service: Service): string[][];
  /** After the files are deleted. */
  forget: string[][];
  /** Succeeds if the manager would start the daemon. */
  isLoaded(service: Service): string[];
}
